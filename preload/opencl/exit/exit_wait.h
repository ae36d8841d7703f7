// At exit, lets a driver that runs kernels on the host finish compiling them.
//
// Such a driver compiles a kernel at its launch, on a thread of its own. If the program exits just
// then, the compiler's globals are destroyed under that thread, and the process crashes. Recording
// shifts the timing of that race, so the shim waits until a kernel's first launches have started.
#pragma once

void exit_wait_attach(void);
