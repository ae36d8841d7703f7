// At exit, lets a driver that runs kernels on the host finish compiling them.
//
// Such a driver compiles a kernel at its launch, on a thread of its own. If the program exits just
// then, the compiler's globals are destroyed under that thread, and the process crashes. Recording
// shifts the timing of that race, so the shim waits until a kernel's first launches have started.
#pragma once

#include "preload/opencl/calls/queues.h"

// For a queue that has just been made.
void drain_adopt(struct queue *queue);

enum { DRAIN_WATCHED_LAUNCHES = 16 }; // the first of each kernel

// Whether such a launch on this queue is one to wait for.
bool drain_wants(cl_command_queue queue);
void drain_watch(cl_event launch);

// A command or a callback is queued that may touch the program's memory. It must not be given the
// time to do so after main() has returned, so the launches before it are not waited for.
void drain_note_host_access(void);

// The program has made a buffer of its own memory, so any launch may be such a command.
void drain_forbid(void);
