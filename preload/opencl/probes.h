// Puts small reads around a launch, ordered with it and never waited for.
#pragma once

#include "preload/opencl/commands.h"
#include "preload/opencl/sampler.h"

// Enqueues the program's launch with another wait list and event.
typedef cl_int launcher(const void *launch, cl_uint wait_count, const cl_event *waits,
                        cl_event *event);

// Launches with samples, and returns the number of commands. Returns 0, having enqueued none,
// where there is nothing that can be sampled.
size_t probes_launch(struct command *command, cl_kernel kernel, launcher *enqueue,
                     const void *launch);
