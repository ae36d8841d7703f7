// Streams, as the queues of the trace.
#pragma once

#include "preload/cuda/contexts.h"

struct stream {
    struct context_object base;
    void *device;
    uint64_t properties;
    _Atomic(const struct thread *) user; // the only thread that has used it, while that holds
    atomic_bool is_shared;
    _Atomic uint64_t entered, left;             // calls since it has been shared
    _Atomic uint64_t first_entered, first_left; // those before, which only one thread counts
    _Atomic CUdeviceptr scratch;                // for digests; may be 0
};

// The stream with the trace's handle, or NULL. It is good for as long as the program may use it.
struct stream *streams_find(const void *handle);

// How many streams there are, with the default ones that have been used.
size_t streams_count(void);

// Sets the call's `stream` to the trace's handle for it. Returns false, having recorded a plain
// call, where the stream is being captured, and so the call enqueues nothing.
bool streams_enter(struct cuda_call *call, CUstream stream);

// The driver's name for a stream, to a function that takes 0 for the legacy one.
CUstream streams_explicit(const struct cuda_call *call, CUstream stream);

// After any call, whether or not it entered a stream.
void streams_leave(const struct cuda_call *call);

// Within a call that has entered the stream. Gives the same twice only if no other thread's call
// was under way there in between.
uint64_t streams_activity(const struct stream *stream);

// While any stream is being captured, many calls of the shim's own would spoil the capture.
bool streams_any_capture(void);

void streams_created(struct cuda_call *call);
void streams_begin_capture(struct cuda_call *call);
void streams_began_capture(struct cuda_call *call);
void streams_ended_capture(struct cuda_call *call);
