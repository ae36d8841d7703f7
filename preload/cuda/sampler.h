// What one context needs for the kernels of probes.cu: their module, and slots for their results.
#pragma once

#include "preload/cuda/contexts.h"
#include "preload/cuda/slots.h"

struct prober;

// Sets the context up at its first launch, before any kernel of the program's can be running:
// loading a module waits for those. NULL where that failed.
struct prober *prober_of(CUcontext context);

// The context is gone. Its slots can still be read and given back.
void prober_retire(CUcontext context);

// A zeroed slot with room for a sample, or NULL.
struct slot *prober_take_slot(struct prober *prober);
void prober_give_slot(struct prober *prober, struct slot *slot);

// The slot's address on the device.
uint64_t prober_address(const struct prober *prober, const struct slot *slot);

// Both enqueue on the call's stream, which the driver knows as `stream`.
void prober_digest(struct prober *prober, const struct cuda_call *call, CUstream stream,
                   uint64_t bytes, uint64_t size, const struct slot *slot);
bool prober_probe(struct prober *prober, CUstream stream, struct probe_batch *batch, unsigned count,
                  bool is_after);
