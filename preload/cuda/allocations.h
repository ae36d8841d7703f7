// The memory that the shim follows, by address: what is live, and what was freed.
#pragma once

#include "preload/cuda/contexts.h"

// OpenCL's bit for memory that changes with no command.
#define MEMORY_FINE_GRAIN (UINT64_C(1) << 10)

struct allocation {
    struct context_object base; // its handle is its address
    uint64_t number, flags;
    size_t size;
    bool has_zones;
    uint64_t build; // of a variable: the number of its module's
    char *name;     // of a variable, else NULL; not valid in a copy
};

static inline uint64_t allocation_start(const struct allocation *allocation)
{
    return WORD(allocation->base.object.handle);
}

// A new allocation with the next number, yet to be given to allocations_add(). May be NULL.
struct allocation *allocations_new(const struct cuda_call *call, uint64_t address, size_t size,
                                   uint64_t flags);
void allocations_add(struct allocation *allocation);

// These forget a live allocation, or all that begin in a range, and write no event.
void allocations_remove(uint64_t address);
void allocations_remove_range(uint64_t address, size_t size);

// Forgets the variables of a module.
void allocations_remove_variables(uint64_t build);

// Remembers a removed allocation, so that a later use of it can be recorded as such.
void allocations_note_freed(const struct allocation *allocation);

// A graph's node allocates this range. Only the reader of the trace knows when it is live.
void allocations_note_of_graph(uint64_t address, size_t size);

// The start of the live allocation that holds the address, or 0.
uint64_t allocations_find_start(uint64_t address);

// Copies what is known of that allocation.
bool allocations_find(uint64_t address, struct allocation *copy);

// The start of a freed allocation, or a graph's, that held this address. Returns 0 if there is
// none, or if the address has since become valid memory of any kind.
uint64_t allocations_find_freed(uint64_t address);

// The flags for memory of a pool or a mapping, which may be the host's, or managed. 0 for the
// device's.
uint64_t allocations_ask_kind(uint64_t address);

// Whether the address is in memory of the host's that the driver does not know.
bool allocations_is_pageable(uint64_t address);
