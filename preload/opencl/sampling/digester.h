// Under `--sample full`: computes the digest of a whole argument on the queue's device.
#pragma once

#include "preload/opencl/sampling/chain.h"
#include "tracepoints/digest.h"

// Builds the kernels, unless another queue of the device has. NULL where they cannot run.
struct digester *digester_open(cl_context context, cl_device_id device);
void digester_close(struct digester *digester);

// Adds to the chain the kernels that compute the digest, and a read of it into `result`. If the
// driver refuses them, `result` is left unchanged.
void digester_run(struct digester *digester, struct chain *chain,
                  const struct memory_argument *argument, struct trace_digest_words *result);
