// Under --capture: the whole of each argument, before and after a launch.
#pragma once

#include "preload/cuda/sampling/sampling.h"

// Tells the trace that the launch could not be captured.
void captures_refuse(const struct cuda_call *call);

// Writes the arguments as they are before the launch. Returns whether they are wanted after it.
bool captures_begin(const struct cuda_call *call, CUstream stream,
                    const struct memory_argument *pointers, size_t count);

void captures_take(const struct cuda_call *call, CUstream stream,
                   const struct memory_argument *pointers, size_t count,
                   enum trace_moment_kind moment);
