// Streams, as the queues of the trace.
#pragma once

#include "preload/cuda/contexts.h"

struct stream {
    struct context_object base;
    void *device;
    uint64_t properties;
    _Atomic(const struct thread *) user; // the only thread that has used it, while that holds
    atomic_bool is_shared;
    // Count the calls that began and ended since a second thread came.
    _Atomic uint64_t entered, left;
    _Atomic uint64_t first_entered, first_left; // those before then, which need no atomic addition
    _Atomic CUdeviceptr scratch;                // for digests; may be 0
};

// The stream with the trace's handle, or NULL. It is good for as long as the program may use it.
struct stream *streams_find(const void *handle);

// How many streams there are, with the default ones that have been used.
size_t streams_count(void);

// Sets the call's `stream` to the trace's handle for it. Returns false, having recorded a plain
// call, where the stream is being captured, and so the call enqueues nothing. A call with no
// context gets the stream's.
bool streams_enter(struct cuda_call *call, CUstream stream);

// Replaces stream 0 with CU_STREAM_LEGACY or CU_STREAM_PER_THREAD, whichever it means in this call.
CUstream streams_explicit(const struct cuda_call *call, CUstream stream);

// After any call, whether or not it entered a stream.
void streams_leave(const struct cuda_call *call);

// For a thread that has entered the stream. Two results are equal only if no other thread's call
// was under way on the stream between them, and this thread has used no other stream.
uint64_t streams_activity(const struct stream *stream);

// Whether any stream is being captured into a graph. The shim then adds no commands of its own,
// as many calls would invalidate the capture.
bool streams_any_capture(void);

// Steps of the handlers in order.c.
void streams_created(struct cuda_call *call);
void streams_created_green(struct cuda_call *call);
void streams_begin_capture(struct cuda_call *call);
void streams_began_capture(struct cuda_call *call);
void streams_ended_capture(struct cuda_call *call);
