// Device, pinned, managed and stream-ordered memory.
#pragma once

#include "preload/cuda/contexts.h"

struct allocation {
    struct context_object base; // its handle is its address
    uint64_t number, flags;
    size_t size;
    bool has_zones;
};

// The start of the live allocation that holds the address, or 0.
uint64_t allocations_find_start(uint64_t address);

// Copies what is known of that allocation.
bool allocations_find(uint64_t address, struct allocation *copy);

// The start of a freed allocation that held this address. Returns 0 if there is none, or if the
// address has since become valid memory of any kind.
uint64_t allocations_find_freed(uint64_t address);
