// Stops a debugger at the launches and failures that LDCHECKER_STOP_AT names.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct stops {
    uint64_t last_launch; // the highest launch number to stop at; at least 1
    bool at_errors;
};

extern struct stops stops;

// Parses the value of LDCHECKER_STOP_AT.
void stops_read(const char *text);

// Calls dbg_notify_event if this launch was asked for.
void stops_at_launch(const char *kernel, uint64_t number);

// Functions for the user to set breakpoints on. Under gdb or lldb they also raise SIGTRAP.
void dbg_notify_event(const char *kernel, uint64_t number);
void dbg_crash_event(const char *function, int status);
