// Samples, digests and guard zones around a launch: enqueued with it, and never waited for.
#pragma once

#include "preload/cuda/allocations.h"

// A parameter that points into a live allocation.
struct bound {
    uint32_t argument;
    uint64_t address;
    struct allocation allocation;
};

static inline uint64_t bound_size(const struct bound *bound)
{
    return WORD(bound->allocation.resident.object.handle) + bound->allocation.size - bound->address;
}

// Enqueues nothing yet. NULL where there is nothing to probe, or no room.
struct probing *probes_plan(const struct cuda_call *call, CUstream stream,
                            const struct bound *bound, size_t count, bool takes_samples);

// The launch is recorded, and the driver is about to take it. `probing` may be NULL.
void probes_before(struct probing *probing, const struct cuda_call *call);

// Takes over the probing. Returns the number of commands that it has enqueued.
size_t probes_after(struct probing *probing, const struct cuda_call *call);

// Writes the results that are there by now, with no call of the driver's. Unless `is_thorough`, it
// stops at the first launch that is not over.
void probes_harvest(bool is_thorough);

void probes_end_context(CUcontext context);
