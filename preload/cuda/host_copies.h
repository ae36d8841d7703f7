// Samples the pinned memory of asynchronous copies, in the call that first tells the program that
// they are complete.
#pragma once

#include "preload/cuda/call.h"

// Stands for all copies that were enqueued so far on one stream, or on all streams of one context.
struct copy_position {
    const void *place;
    uint64_t count;
};

// Has the memory sampled once the call's copy is complete. For a copy to the device, `written` is
// what the source held at the call, and a sample is taken only if that has changed.
void host_copies_defer(const struct cuda_call *call, const void *memory, size_t size,
                       const struct trace_bytes *written);

// A later copy will write these host bytes. Call it before that one is recorded.
void host_copies_overwrite(const void *memory, size_t size);

// `place` is a stream's handle in the trace, or a context.
struct copy_position host_copies_position(const void *place);
// The copies up to this position are complete, so their samples are written.
void host_copies_complete(struct copy_position position);
