// A copy or a set in a graph, as the trace has it.
#pragma once

#include "preload/cuda/call.h"

enum { SHAPE_WORDS = 13 };

// The lists of a `transfer` event.
struct transfer_lists {
    uint64_t shape[SHAPE_WORDS], pattern;
};

// Both fill in the transfer's kind and its ends.
void copies_describe_box(const CUDA_MEMCPY3D *box, struct trace_transfer *transfer,
                         struct transfer_lists *lists);
void copies_describe_set(const CUDA_MEMSET_NODE_PARAMS *set, struct trace_transfer *transfer,
                         struct transfer_lists *lists);
