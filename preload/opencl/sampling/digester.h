// Has one queue's device digest whole arguments.
#pragma once

#include "preload/opencl/sampling/chain.h"
#include "tracepoints/digest.h"

// Builds the kernels, unless another queue of the device has. NULL where they cannot run.
struct digester *digester_open(cl_context context, cl_device_id device);
void digester_close(struct digester *digester);

// Chains the digest's making, and a read of it into `result`. That stays as it is on failure.
void digester_run(struct digester *digester, struct chain *chain, const struct memory_argument *argument,
                  struct trace_digest_words *result);
