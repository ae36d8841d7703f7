// Tells the trace that the device has stopped a kernel, and how far the sampled launches had come.
//
// The shim asks for no core dump, since that changes what the program sees: see
// docs/cuda-reference.md. It reads one that the user has asked for.
#pragma once

#include "preload/cuda/call.h"

// At the driver's start. An older dump is another run's.
void faults_start(void);

// Writes the `fault` event, if this is the first status to tell of a fault on the device.
void faults_record(CUresult status);

// At the end of a context or of the process: the same for a dump that no call has reported.
void faults_end(void);
