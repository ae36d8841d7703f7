// Loads and launches the shim's own kernels, those of sampler.cu, in one context. Keeps the pinned
// memory that they write their results to.
#pragma once

#include "preload/cuda/contexts.h"
#include "preload/cuda/sampling/slots.h"

struct sampler;

// Whether the shim's kernels may run beside a launch. Beside one that `always_ends`, they hold up
// no other stream for longer than that launch does.
bool sampler_is_harmless(bool always_ends);

// Returns the context's sampler, or NULL if it cannot sample. The first launch sets it up, because
// loading a module waits for running kernels and there are none yet.
struct sampler *sampler_of(CUcontext context);

// Another tool watches the device's kernels from now on.
void sampler_note_profiler(void);

// The context is gone. Its slots can still be read and given back.
void sampler_retire(CUcontext context);

// A zeroed slot with room for a sample, or NULL.
struct slot *sampler_take_slot(struct sampler *sampler);
void sampler_free_slot(struct sampler *sampler, struct slot *slot);

// Under --deep: pinned memory for a launch's inputs, which is never used again; or NULL. Zeros
// follow it, to the end of a word.
char *sampler_take_room(struct sampler *sampler, size_t size);

// The slot's address on the device.
uint64_t sampler_address(const struct sampler *sampler, const struct slot *slot);

// Launches one kernel for these requests on the call's stream, which the driver knows as `stream`.
bool sampler_enqueue(struct sampler *sampler, const struct cuda_call *call, CUstream stream,
                     struct request_batch *batch, unsigned count, bool is_after);
