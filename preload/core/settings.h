// The shim's settings, from its LDCHECKER_* variables.
#pragma once

#include "tracepoints/filter.h"

#include <stdbool.h>
#include <stdint.h>

enum sample_mode { SAMPLE_AUTO, SAMPLE_ALL, SAMPLE_FULL, SAMPLE_NONE };

struct settings {
    int logs_or_times_calls; // LDCHECKER_DEBUG or --timing has work to do at each call
    enum sample_mode sample;
    const char *sample_name;
    uint32_t sample_bytes;
    bool guards, timing, follows_frameworks;
    bool is_deep; // --deep, which also sets `guards`
    struct trace_filter captures;
    uint64_t capture_limit; // bytes, for all captures of the process
    const char *capture_prefix;
    bool isolates_all_calls; // also the frequent calls that by default are not isolated
    bool guards_or_captures; // launches get more than samples
};

extern struct settings settings;

// Called once, at the first traced call. A bad value gets a message on standard error, and the
// default applies.
void settings_read(void);
