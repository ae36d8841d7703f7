// Under --timing: each command's times on the device, from a profiling event that is polled later.
#pragma once

#include "preload/opencl/calls/call.h"

// The queue has just been made, with profiling.
void timing_open(cl_command_queue queue, bool in_order);

// The program is about to give up the queue. Commands that are still running get no times.
void timing_close(cl_command_queue queue);

// The call has enqueued a command with this event. Takes over an event that `is_own`.
void timing_add(const struct call *call, cl_command_queue queue, cl_event event, bool is_own);

// Whether timing_add() has a reference to the event.
bool timing_holds(cl_event event);

// Writes the times of the commands that are complete by now. Never waits.
void timing_harvest(void);
