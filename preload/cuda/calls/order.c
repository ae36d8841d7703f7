// The calls that order commands: those on streams and events, and waits.
#include "preload/core/status.h"
#include "preload/cuda/host_copies.h"
#include "preload/cuda/sampling/sampling.h"
#include "preload/cuda/streams.h"

struct event {
    struct context_object base;
    struct copy_position position; // where it was last recorded
    bool is_shared;                // another process may record it
};

static void describe_event(struct object *object, bool restated)
{
    EMIT(object, OBJECT_FIELDS(object, restated), .kind = TRACE_object_event);
}

static const struct object_class event_class = {
    .kind = TRACE_object_event, .pass = CONTEXT_OBJECT_PASS, .describe = describe_event};

// The first parameter of each of these calls is its handle.
static void *first_of(const struct cuda_call *call)
{
    return ARGUMENT(void *, call, 0);
}

// `variant` tells an event that was imported.
static void event_created(struct cuda_call *call)
{
    struct event *event =
        call->status == CUDA_SUCCESS
            ? contexts_new_object(call, &event_class, sizeof *event, *ARGUMENT(CUevent *, call, 0))
            : NULL;
    if (!event)
        return;
    event->is_shared = call->handler->variant || call->words[1] & CU_EVENT_INTERPROCESS;
    registry_add(&event->base.object);
}

// The list is followed by a NULL, which makes the order unknown. Returns it with that NULL if
// another process may have recorded an event.
static struct trace_list list_events(const CUevent *events, uint32_t count)
{
    const struct event *event = registry_find(events[count - 1], TRACE_object_event);
    return (struct trace_list){(const void *)events, count + (event && event->is_shared)};
}

// For a call that adds no node to a graph.
static bool enter(struct cuda_call *call, CUstream stream)
{
    bool is_entered = streams_enter(call, stream);
    call->captured = NULL;
    return is_entered;
}

static void destroy(struct cuda_call *call)
{
    contexts_release(call, first_of(call), call->handler->variant);
}

static void record_event(struct cuda_call *call)
{
    if (!enter(call, ARGUMENT(CUstream, call, 1)))
        return;
    EMIT_CALL(call, command, .queue = WORD(call->stream), .kind = TRACE_command_record,
              .objects = {call->words, 1});
    struct copy_position position = host_copies_position(call->stream);
    struct event *event = registry_lock(first_of(call), TRACE_object_event);
    if (event) {
        event->position = position;
        registry_unlock(&event->base.object);
    }
}

static void await_event(struct cuda_call *call)
{
    const CUevent events[] = {ARGUMENT(CUevent, call, 1), NULL};
    if (enter(call, first_of(call)))
        EMIT_CALL(call, command, .queue = WORD(call->stream), .waits = list_events(events, 1),
                  .kind = TRACE_command_barrier);
}

// A prefetch and its kin change no value, but take their place in the order. `variant` is the index
// of the stream.
static void migrate(struct cuda_call *call)
{
    if (enter(call, ARGUMENT(CUstream, call, call->handler->variant)))
        EMIT_CALL(call, command, .queue = WORD(call->stream), .kind = TRACE_command_migrate);
}

// Also after a fault of the device, where it shows how far the launches had come.
static void end_wait(struct cuda_call *call, struct copy_position position)
{
    if (call->status == CUDA_SUCCESS)
        host_copies_complete(position);
    sampling_collect(true);
    call->has_return = true;
}

static void wait_for_stream(struct cuda_call *call)
{
    if (!enter(call, first_of(call)))
        return;
    *HANDLER_STATE(struct copy_position, call) = host_copies_position(call->stream);
    status_begin_wait();
    EMIT_CALL(call, wait, .queue = WORD(call->stream));
}

static void wait_for_context(struct cuda_call *call)
{
    CUcontext context = call->handler->variant && first_of(call) ? first_of(call) : call->context;
    context = contexts_of_green(context) ? contexts_of_green(context) : context;
    contexts_use(call->context);
    *HANDLER_STATE(struct copy_position, call) = host_copies_position(context);
    status_begin_wait();
    EMIT_CALL(call, wait, .queue = WORD(context));
}

static void wait_for_events(struct cuda_call *call, const CUevent *events, uint32_t count)
{
    struct event *event = registry_lock(events[count - 1], TRACE_object_event);
    if (event) {
        *HANDLER_STATE(struct copy_position, call) = event->position;
        registry_unlock(&event->base.object);
    }
    status_begin_wait();
    EMIT_CALL(call, wait, .waits = list_events(events, count));
}

static void wait_for_event(struct cuda_call *call)
{
    wait_for_events(call, (const CUevent[]){first_of(call), NULL}, 1);
}

static void waited(struct cuda_call *call)
{
    end_wait(call, *HANDLER_STATE(struct copy_position, call));
}

// A query that finds the work complete tells the program as much as a wait does, and is recorded as
// one.
static void stream_queried(struct cuda_call *call)
{
    if (call->status != CUDA_SUCCESS)
        return;
    wait_for_stream(call);
    waited(call);
}

static void event_queried(struct cuda_call *call)
{
    if (call->status != CUDA_SUCCESS)
        return;
    wait_for_event(call);
    waited(call);
}

static void events_compared(struct cuda_call *call)
{
    if (call->status != CUDA_SUCCESS)
        return;
    wait_for_events(
        call, (const CUevent[]){ARGUMENT(CUevent, call, 1), ARGUMENT(CUevent, call, 2), NULL}, 2);
    waited(call);
}

const struct handler order_handlers[] = {
    {"cuStreamCreate", cuda_call_record, streams_created, 1},
    {"cuStreamCreateWithPriority", cuda_call_record, streams_created, 1},
    {"cuGreenCtxStreamCreate", cuda_call_record, streams_created_green, 2},
    {"cuStreamDestroy_v2", destroy, NULL, TRACE_object_queue},
    {"cuStreamBeginCapture*", streams_begin_capture, streams_began_capture, 0},
    {"cuStreamEndCapture", cuda_call_record, streams_ended_capture, 0},
    {"cuStreamWaitEvent", await_event, NULL, 0},
    {"cuStreamSynchronize", wait_for_stream, waited, 0},
    {"cuStreamQuery", NULL, stream_queried, 0},
    {"cuCtxSynchronize", wait_for_context, waited, false},
    {"cuCtxSynchronize_v2", wait_for_context, waited, true},
    {"cuEventCreate", cuda_call_record, event_created, 0},
    {"cuIpcOpenEventHandle", cuda_call_record, event_created, true},
    {"cuEventDestroy_v2", destroy, NULL, TRACE_object_event},
    {"cuEventRecord*", record_event, NULL, 0},
    {"cuEventSynchronize", wait_for_event, waited, 0},
    {"cuEventQuery", NULL, event_queried, 0},
    {"cuEventElapsedTime*", NULL, events_compared, 0},
    {"cuMemPrefetchAsync", migrate, NULL, 3},
    {"cuMemPrefetchAsync_v2", migrate, NULL, 4},
    {"cuMemPrefetchBatchAsync", migrate, NULL, 7},
    {"cuMemDiscardBatchAsync", migrate, NULL, 4},
    {"cuMemDiscardAndPrefetchBatchAsync", migrate, NULL, 7},
    {"cuStreamAttachMemAsync", migrate, NULL, 0},
    {"cuGraphUpload", migrate, NULL, 1},
    {0},
};

// The trace cannot show what these calls order or write, so they are recorded as opaque.
#define OPAQUE(name)                           \
    {                                          \
        name, cuda_call_record_opaque, NULL, 0 \
    }
const struct handler unfollowed_handlers[] = {
    OPAQUE("cuMemcpy*"),
    OPAQUE("cuMemset*"),
    OPAQUE("cuMemBatchDecompress*"),
    OPAQUE("cuLaunch*"),
    OPAQUE("cuMemMapArrayAsync"),
    OPAQUE("cuCheckpoint*"),
    OPAQUE("cuStreamWaitValue*"),
    OPAQUE("cuStreamWriteValue*"),
    OPAQUE("cuStreamBatchMemOp*"),
    OPAQUE("cuSignalExternal*"),
    OPAQUE("cuWaitExternal*"),
    OPAQUE("cuGraphicsMapResources"),
    OPAQUE("cuGraphicsUnmapResources"),
    OPAQUE("cuCtxRecordEvent"),
    OPAQUE("cuCtxWaitEvent"),
    OPAQUE("cuGreenCtxRecordEvent"),
    OPAQUE("cuGreenCtxWaitEvent"),
    {0},
};
