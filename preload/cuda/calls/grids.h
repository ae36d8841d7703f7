// A kernel's launch as the trace has it, whether in a stream or in a graph.
#pragma once

#include "preload/cuda/modules.h"
#include "preload/cuda/sampling/sampling.h"

// Parameters past these limits are unknown.
enum { MAX_VALUE_WORDS = 640, MAX_POINTERS = 64 };

struct launch {
    CUfunction function;
    unsigned grid[3], block[3], shared;
    void **parameters, **extra;
};

// The lists of a `grid` event.
struct grid_lists {
    uint32_t memory_count;
    uint64_t global[3], local[3];
    uint64_t memories[2 * MAX_POINTERS];
    uint64_t values[MAX_VALUE_WORDS]; // each parameter starts a word
};

// The shim knows no types: any such word may be a pointer.
static inline bool may_be_address(uint64_t word)
{
    return word >> 32 != 0 && word >> 57 == 0;
}

// Fills in the kernel, its sizes and its arguments. `kernel` may be NULL. Of a grid that is
// `operated`, only the addresses are kept, as its operator has the arguments.
void grids_describe(const struct launch *launch, const struct kernel *kernel,
                    struct trace_grid *grid, struct grid_lists *lists);

#define SHAPE_OF(sizes)                                        \
    {(sizes)->gridDimX, (sizes)->gridDimY, (sizes)->gridDimZ}, \
        {(sizes)->blockDimX, (sizes)->blockDimY, (sizes)->blockDimZ}, (sizes)->sharedMemBytes
