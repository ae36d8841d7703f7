// The shim's settings, from its LDCHECKER_* variables.
#pragma once

#include "tracepoints/filter.h"

#include <stdbool.h>
#include <stdint.h>

enum sample_mode { SAMPLE_AUTO, SAMPLE_ALL, SAMPLE_FULL, SAMPLE_NONE };

struct settings {
    int logs_or_times_calls; // LDCHECKER_DEBUG or --timing has something to do at each call
    enum sample_mode sample;
    const char *sample_name;
    uint32_t sample_bytes;
    bool guards, timing;
    struct trace_filter captures;
    uint64_t capture_limit; // bytes, for all captures of the process
    const char *capture_prefix;
    bool isolates_all_calls; // even the quickest have more to do than by default
    bool guards_or_captures; // some setting adds more than samples to launches
};

extern struct settings settings;

// A bad value is told on standard error, and the default stands.
void settings_read(void);
