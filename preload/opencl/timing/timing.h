// Under --timing: each command's times on the device, from a profiling event that is polled later.
#pragma once

#include "preload/opencl/calls/call.h"

// Has calls timed, and the event of each command kept until its times are written.
void timing_attach(void);

// The queue has just been made, with profiling.
void timing_open(cl_command_queue queue, bool in_order);

// Whether a reference to the event is being held until its times are known.
bool timing_holds(cl_event event);

// Writes the times of the commands that are complete by now. Never waits.
void timing_collect(void);
