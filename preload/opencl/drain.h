// At exit, gives a driver that runs kernels on the host a moment to finish them.
//
// Such a driver compiles a kernel at its launch, on a thread of its own. If the program exits just
// then, the compiler's globals are destroyed under that thread, and the process crashes. Recording
// shifts the timing of that race, so the shim waits it out.
#pragma once

#include "preload/opencl/queues.h"

// For a queue that has just been made.
void drain_adopt(struct queue *queue);

// For a queue that the program is about to release, or at exit.
void drain_watch(struct queue *queue);
