// Tells the trace how far a queue has come, so that it shows which launch hangs or has crashed.
#pragma once

#include "preload/opencl/driver.h"

#include <stdint.h>

// In both, `event` ends no earlier than the launch that has this `tid` and `seq`.

// Has the driver report the end from a thread of its own.
void progress_watch(cl_event event, uint32_t tid, uint32_t seq);

// Waits for the end. Returns whether that was a success.
bool progress_wait(cl_event event, uint32_t tid, uint32_t seq);
