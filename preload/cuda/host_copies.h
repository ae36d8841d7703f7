// Samples the pinned memory of asynchronous copies, in the call that proves them complete.
#pragma once

#include "preload/cuda/call.h"

// The copies so far of one stream, or of all streams of one context.
struct copy_position {
    const void *place;
    uint64_t count;
};

// `written` is what the source of a copy to the device held at first.
void host_copies_defer(const struct cuda_call *call, const void *memory, size_t size,
                       const struct trace_bytes *written);

// A later copy will write these host bytes. Call it before that one is recorded.
void host_copies_overwrite(const void *memory, size_t size);

struct copy_position host_copies_position(const void *place);
void host_copies_complete(struct copy_position position);
