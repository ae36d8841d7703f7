// Makes streams, names the default ones, and follows captures.
#include "preload/cuda/streams.h"

#include "preload/core/isolation.h"
#include "preload/core/lookup_cache.h"

static atomic_int captures;
static atomic_size_t live_streams;
static _Thread_local uint64_t own_commands; // on any stream

static void describe(struct object *object, bool restated)
{
    const struct stream *stream = (const struct stream *)object;
    EMIT(queue, OBJECT_FIELDS(object, restated), .context = WORD(stream->base.context),
         .device = WORD(stream->device), .properties = stream->properties);
    if (stream->properties & (TRACE_QUEUE_LEGACY | TRACE_QUEUE_PER_THREAD))
        EMIT(lent, .handle = WORD(object->handle));
}

static void clear(struct object *object)
{
    (void)object;
    live_streams--;
}

size_t streams_count(void)
{
    return live_streams;
}

static const struct object_class stream_class = {
    .kind = TRACE_object_queue, .pass = CONTEXT_OBJECT_PASS, .describe = describe, .clear = clear};

static void *find(uint64_t handle)
{
    struct stream *stream = registry_lock((const void *)handle, TRACE_object_queue);
    if (stream)
        registry_unlock(&stream->base.object);
    return stream;
}

struct stream *streams_find(const void *handle)
{
    return lookup_cached(WORD(handle), find);
}

static void add(const struct cuda_call *call, const void *handle, uint64_t properties)
{
    const struct context *context = contexts_use(call->context);
    struct stream *stream =
        context ? contexts_new_object(call, &stream_class, sizeof *stream, handle) : NULL;
    if (!stream)
        return;
    stream->device = context_device(context);
    stream->properties = properties;
    live_streams++;
    registry_add(&stream->base.object);
}

// `variant` is the index of the flags.
void streams_created(struct cuda_call *call)
{
    if (call->status == CUDA_SUCCESS)
        add(call, *ARGUMENT(CUstream *, call, 0),
            call->words[call->handler->variant] & CU_STREAM_NON_BLOCKING
                ? 0
                : TRACE_QUEUE_JOINS_LEGACY);
}

void streams_created_green(struct cuda_call *call)
{
    CUcontext primary = contexts_of_green(ARGUMENT(const void *, call, 1));
    if (call->status == CUDA_SUCCESS && primary &&
        (call->context == primary || contexts_know(primary))) {
        call->context = primary;
        streams_created(call);
    } else if (call->status == CUDA_SUCCESS) {
        // The trace may have a destroyed stream with this handle.
        EMIT(lent, .handle = WORD(*ARGUMENT(CUstream *, call, 0)));
    }
}

CUstream streams_explicit(const struct cuda_call *call, CUstream stream)
{
    return stream ? stream : call->is_per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

// The trace needs a handle for each default stream, and CUDA has none. This makes one that cannot
// be an address: the context's plus 1 and, for a per-thread stream, the thread's number in the top
// bits.
static const void *name_default(const struct cuda_call *call, bool is_per_thread)
{
    static atomic_uint threads;
    static _Thread_local uint64_t thread;
    static lock_t lock;
    if (!call->context)
        return NULL;
    if (is_per_thread && !thread)
        thread = ++threads;
    const void *handle =
        (const void *)((WORD(call->context) + 1) ^ (is_per_thread ? thread << 48 : 0));
    if (streams_find(handle))
        return handle;
    ISOLATED;
    if (!contexts_use(call->context))
        return handle;
    lock_take(&lock);
    if (!streams_find(handle))
        add(call, handle,
            is_per_thread ? TRACE_QUEUE_PER_THREAD | TRACE_QUEUE_JOINS_LEGACY : TRACE_QUEUE_LEGACY);
    lock_drop(&lock);
    return handle;
}

// For a counter with one writer, which so needs no atomic addition.
static void step(_Atomic uint64_t *counter)
{
    atomic_store_explicit(counter, *counter + 1, memory_order_release);
}

bool streams_enter(struct cuda_call *call, CUstream stream)
{
    stream = streams_explicit(call, stream);
    bool is_default = stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    if (streams_any_capture() && stream != CU_STREAM_LEGACY)
        cuda.cuStreamIsCapturing(stream, &status);
    if (status != CU_STREAM_CAPTURE_STATUS_NONE) {
        call->captured = stream;
        cuda_call_record(call);
        return false;
    }
    call->stream = is_default ? name_default(call, stream == CU_STREAM_PER_THREAD) : stream;
    struct stream *known = streams_find(call->stream);
    own_commands++;
    if (known && !call->context)
        call->context = known->base.context;
    if (known && known->user != recorder_thread())
        known->is_shared |= atomic_exchange(&known->user, recorder_thread()) != NULL;
    if (known && known->is_shared) {
        known->entered++;
        call->is_counted = true;
    } else if (known) {
        step(&known->first_entered);
        call->is_counted_as_first = true;
    }
    return true;
}

void streams_leave(const struct cuda_call *call)
{
    struct stream *stream =
        call->is_counted || call->is_counted_as_first ? streams_find(call->stream) : NULL;
    if (stream && call->is_counted)
        stream->left++;
    else if (stream)
        step(&stream->first_left);
}

uint64_t streams_activity(const struct stream *stream)
{
    static _Atomic uint64_t never_the_same;
    uint64_t left = stream->left + stream->first_left;
    uint64_t entered = stream->entered + stream->first_entered;
    return entered - left > 1 ? ~never_the_same++ << 32 : entered - own_commands;
}

bool streams_any_capture(void)
{
    return atomic_load_explicit(&captures, memory_order_relaxed) > 0;
}

void streams_begin_capture(struct cuda_call *call)
{
    captures++;
    cuda_call_record(call);
}

void streams_began_capture(struct cuda_call *call)
{
    captures -= call->status != CUDA_SUCCESS;
}

// With these two statuses the call has found no capture of its own to end.
void streams_ended_capture(struct cuda_call *call)
{
    captures -= call->status != CUDA_ERROR_ILLEGAL_STATE &&
                call->status != CUDA_ERROR_STREAM_CAPTURE_UNMATCHED;
}
