// What one context needs for the kernels of sampler.cu: their module, and slots for their results.
#pragma once

#include "preload/cuda/contexts.h"
#include "preload/cuda/slots.h"

struct sampler;

// Sets the context up at its first launch, before any kernel of the program's can be running:
// loading a module waits for those. NULL where that failed.
struct sampler *sampler_of(CUcontext context);

// The context is gone. Its slots can still be read and given back.
void sampler_retire(CUcontext context);

// A zeroed slot with room for a sample, or NULL.
struct slot *sampler_take_slot(struct sampler *sampler);
void sampler_free_slot(struct sampler *sampler, struct slot *slot);

// The slot's address on the device.
uint64_t sampler_address(const struct sampler *sampler, const struct slot *slot);

// Both enqueue on the call's stream, which the driver knows as `stream`.
void sampler_enqueue_digest(struct sampler *sampler, const struct cuda_call *call, CUstream stream,
                   uint64_t bytes, uint64_t size, const struct slot *slot);
bool sampler_enqueue_samples(struct sampler *sampler, CUstream stream, struct request_batch *batch, unsigned count,
                  bool is_after);
