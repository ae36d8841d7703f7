// The blocks that a pool cuts from its allocations, which are its segments.
#pragma once

#include <stdint.h>

// `stream` is the driver's, and `traits` has bits of TRACE_BLOCK_*. The block takes the place of
// any that it overlaps.
void blocks_add(uint64_t address, uint64_t size, uint64_t stream, unsigned traits);

// Ends the block that begins at the address, if there is one.
void blocks_remove(uint64_t address);

// Ends all that begin in the range and have these traits.
void blocks_remove_range(uint64_t address, uint64_t size, unsigned traits);

// The bytes from the address to the end of its block; 0 where it lies in none, or in a graph's.
uint64_t blocks_find_rest(uint64_t address);
