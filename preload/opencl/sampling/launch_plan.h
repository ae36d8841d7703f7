// Puts small reads, and the riders' commands, around a launch: ordered with it and never waited
// for.
#pragma once

#include "preload/opencl/calls/commands.h"

// Enqueues the program's launch with another wait list and event.
typedef cl_int launcher(const void *launch, cl_uint wait_count, const cl_event *waits,
                        cl_event *event);

struct probed_launch {
    struct command *command;
    cl_kernel kernel;
    const char *name;
    uint64_t number;
    bool takes_samples;
    unsigned riders; // from probes_choose_riders()
    launcher *enqueue;
    const void *data;
};

// 0 where no rider wants the launch.
unsigned probes_choose_riders(const char *kernel, uint64_t number);

// Launches, and returns the number of commands. Returns 0, having enqueued none, where there is
// nothing to add or nothing can be added.
size_t probes_launch(const struct probed_launch *launch);
