// What a reader needs to explain a failed call, and cannot tell from its arguments.
#pragma once

#include "preload/opencl/calls/call.h"

void details_describe(const struct call *call, struct trace_list arguments,
                      struct trace_list waits);
