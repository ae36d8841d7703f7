// Remembers the source of each binary that the program fetches, also for later runs. Programs cache
// their kernels as binaries and load them again, and can then still be analyzed.
#pragma once

#include "preload/core/builds.h"
#include "preload/opencl/driver.h"

// The program has just been given `binaries`, the answer to CL_PROGRAM_BINARIES, which the driver
// made from `build`. That may be NULL.
void binaries_remember(cl_program program, const struct build *build, struct trace_list binaries);

// A new build with the texts that all these binaries came from, or NULL. It is not described.
struct build *binaries_recall(cl_uint count, const cl_device_id *devices, const size_t *sizes,
                              const unsigned char *const *binaries);
