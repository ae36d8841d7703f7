// Libraries ask the driver the same few things before every launch. Such a question tells no rule
// anything if it succeeds and its object is alive, so it is recorded only the first few times.
#pragma once

#include "preload/opencl/calls/call.h"

// Counts the question, and returns whether its site has asked it often enough. `name` is what it
// asks of the object. The first is for a device or a platform, which the registry does not hold.
bool questions_is_repeated(const struct call *call, const void *device, cl_uint name);
bool questions_is_repeated_of(const struct call *call, const void *handle,
                              enum trace_object_kind kind, cl_uint name);
