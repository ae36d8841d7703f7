// A kernel launch, on its way from the wrapper to the driver.
#pragma once

#include "preload/opencl/calls/commands.h"

enum { EARLY_LAUNCHES = 16 }; // see `hooks.early_launch`

struct launch {
    struct command command;
    cl_kernel kernel;
    cl_uint dimensions;
    const size_t *offset, *global, *local;
    // If a feature sets this, it is shown the launch's event once the driver has taken the launch.
    void (*watch_event)(cl_event event);
};

// Gives the driver the program's launch, with this wait list and event in place of the program's.
cl_int launches_forward(const struct launch *launch, ENQUEUE_PARAMETERS);
