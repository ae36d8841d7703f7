// What LDCHECKER_DEBUG and LDCHECKER_STOP_AT do around a call. All of it is off the fast path.
#pragma once

#include "preload/opencl/calls/call.h"

// Takes a call that has entered.
void diagnostics_before(const struct call *call, struct trace_list arguments);

// For a call that failed, and for each call while `settings.logs_or_times_calls` is set. Records the
// failure.
void diagnostics_after(struct call *call, struct trace_list arguments, struct trace_list waits,
                  uint64_t result);
