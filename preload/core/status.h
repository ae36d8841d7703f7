// This process's view of the recording's status page.
#pragma once

#include "tracepoints/status_page.h"

#include <stdbool.h>

// NULL unless `run` or `record` started the program. Safe in a signal handler once the shim's
// constructors have run.
struct trace_status *status_page(void);

// Whether the recording takes no more events.
bool status_is_halted(void);

extern _Thread_local bool status_is_waiting;

// These go around a call that waits for the device, so that `run` can tell when it takes long.
void status_begin_wait(void);
static inline void status_end_wait(void)
{
    if (status_is_waiting) {
        status_is_waiting = false;
        status_page()->waits_ended++;
    }
}
