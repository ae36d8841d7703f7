// Samples, digests and guard zones around a launch: enqueued with it, and never waited for.
#pragma once

#include "preload/cuda/allocations.h"

// A parameter that points into a live allocation.
struct memory_argument {
    uint32_t argument;
    uint64_t address;
    struct allocation allocation;
};

static inline uint64_t argument_size(const struct memory_argument *pointer)
{
    return WORD(pointer->allocation.base.object.handle) + pointer->allocation.size - pointer->address;
}

// Enqueues nothing yet. NULL where there is nothing to probe, or no room.
struct sampling *sampling_plan(const struct cuda_call *call, CUstream stream,
                            const struct memory_argument *pointer, size_t count, bool takes_samples);

// The launch is recorded, and the driver is about to take it. `probing` may be NULL.
void sampling_before(struct sampling *sampling, const struct cuda_call *call);

// Takes over the probing. Returns the number of commands that it has enqueued.
size_t sampling_after(struct sampling *sampling, const struct cuda_call *call);

// Writes the results that are there by now, with no call of the driver's. Unless `looks_at_all`, it
// stops at the first launch that is not over.
void sampling_collect(bool looks_at_all);

void sampling_end_context(CUcontext context);
