// Records a failed call, with what a reader needs to explain it and cannot tell from its arguments.
#pragma once

#include "preload/opencl/calls/call.h"

// `waits` is the call's list of events to wait for.
void failures_record(struct call *call, struct trace_list arguments, struct trace_list waits);
