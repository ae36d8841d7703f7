// What LDCHECKER_DEBUG, LDCHECKER_STOP_AT and --timing do around a call, and what a failure needs.
// All of it is off the fast path.
#pragma once

#include "preload/opencl/calls/call.h"

// Called after call_enter(), but only while `settings.logs_or_times_calls` is set.
void diagnostics_before(const struct call *call, struct trace_list arguments);

// Called before call_leave(), while that is set or if the call has failed. Records the failure.
void diagnostics_after(struct call *call, struct trace_list arguments, struct trace_list waits,
                       uint64_t result);
