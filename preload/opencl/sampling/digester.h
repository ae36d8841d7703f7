// Under `--sample full`: computes the digest of a whole argument on the queue's device.
#pragma once

#include "preload/opencl/sampling/chain.h"
#include "tracepoints/digest.h"

// Builds the kernels, unless another queue of the device has. NULL where they cannot run.
struct digester *digester_open(cl_context context, cl_device_id device);
void digester_close(struct digester *digester);

// Adds to the chain the kernels that compute the digest, and one read into `words`: a sample of the
// full length, and then a `struct trace_digest_words`. Returns whether the driver took them. Uses
// what is left of the argument's `kept` parts, and sets them anew.
bool digester_run(struct digester *digester, struct chain *chain,
                  const struct memory_argument *argument, struct kept_parts *kept, uint64_t *words);
