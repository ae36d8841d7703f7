// This process's view of the recording's status page.
#pragma once

#include "tracepoints/status_page.h"

#include <stdbool.h>

// NULL unless `run` or `record` started the program. Safe in a signal handler once the shim's
// constructors have run.
struct trace_status *status_page(void);

// Whether the recording takes no more events.
bool status_is_halted(void);
