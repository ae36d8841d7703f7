// Stops a debugger at the launches and failures that LDCHECKER_STOP_AT names.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct stops {
    uint64_t last_launch; // no later launch of a kernel stops; at least 1
    bool at_errors;
};

extern struct stops stops;

void stops_read(const char *text);

// Calls dbg_notify_event if this launch was asked for.
void stops_at_launch(const char *kernel, uint64_t number);

// The places for breakpoints. Under gdb or lldb they also stop by themselves.
void dbg_notify_event(const char *kernel, uint64_t number);
void dbg_crash_event(const char *function, int status);
