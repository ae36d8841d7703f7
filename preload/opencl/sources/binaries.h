// Remembers which texts the program got each binary from, also for later runs. Programs keep their
// kernels as binaries and load them again, and the source is then still known.
#pragma once

#include "preload/core/builds.h"
#include "preload/opencl/driver.h"

// The program has just been given `binaries`, the answer to CL_PROGRAM_BINARIES, which the driver
// made from `build`. That may be NULL.
void binaries_remember(cl_program program, const struct build *build, struct trace_list binaries);

// A new build with the texts that all these binaries came from, or NULL. It is not described.
struct build *binaries_recall(cl_uint count, const cl_device_id *devices, const size_t *sizes,
                              const unsigned char *const *binaries);
