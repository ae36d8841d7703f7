// The common steps of enqueueing, and the commands that need no more than those.
#include "preload/opencl/calls/commands.h"

#include "preload/core/status.h"
#include "preload/opencl/calls/events.h"
#include "preload/opencl/wrappers.h"

__attribute__((noinline)) static void note_user(struct queue *queue)
{
    const struct thread *nobody = NULL;
    if (!atomic_compare_exchange_strong(&queue->first_user, &nobody, recorder_self))
        queue->is_shared = true;
}

// Lets another thread tell that this command may land between two commands of its own.
static void count_in(struct command *command, struct queue *queue, uint32_t epoch)
{
    command->counted_in = queue;
    command->epoch = epoch;
    command->queue_serial = (uint32_t)queue->object.serial;
    // The flag may be set already: a callback can enqueue from within this thread's own enqueue
    // call.
    if (queue->is_shared || queue->writers.is_first_user) {
        command->counted = COUNTED_AS_OTHER;
        queue->writers.others++;
    } else {
        command->counted = COUNTED_AS_FIRST_USER;
        atomic_store_explicit(&queue->writers.is_first_user, true, memory_order_relaxed);
    }
}

// The queue that the command is counted in, or NULL if the program has released that meanwhile.
static struct queue *counted_queue(const struct command *command)
{
    if (command->epoch == (uint32_t)lookup_cache_epoch)
        return command->counted_in;
    struct queue *queue = queues_find(command->queue);
    return queue && (uint32_t)queue->object.serial == command->queue_serial ? queue : NULL;
}

static void count_out(const struct command *command)
{
    struct queue *queue = command->counted ? counted_queue(command) : NULL;
    if (!queue)
        return;
    if (command->counted == COUNTED_AS_OTHER) {
        queue->writers.others--;
        return;
    }
    if (queue->is_shared)
        HOOKS_RUN(command_overlapped, queue);
    atomic_store_explicit(&queue->writers.is_first_user, false, memory_order_release);
}

bool command_has_concurrent_writer(const struct command *command, const struct writers *writers)
{
    return writers->others > (command->counted == COUNTED_AS_OTHER) ||
           (writers->is_first_user && command->counted != COUNTED_AS_FIRST_USER);
}

void command_begin(struct command *command, uint64_t written)
{
    if (command->wait_count)
        events_note_waits(list_of(command->waits, command->wait_count));
    uint32_t epoch = (uint32_t)lookup_cache_epoch;
    struct queue *queue = queues_find(command->queue);
    if (!queue)
        return;
    if (queue->first_user != recorder_self && !queue->is_shared)
        note_user(queue);
    if (!command->counted && (!command->blocking || written != WRITES_NOTHING))
        count_in(command, queue, epoch);
    command->may_write = written != WRITES_NOTHING;
    command->position = queue->position;
    HOOKS_RUN(command_begins, command, queue, written);
    if (!command->blocking)
        return;
    status_begin_wait();
    if (queue_is_in_order(queue))
        HOOKS_RUN(wait_begins, queue, command->position);
}

cl_int command_end(struct command *command)
{
    struct call *call = command->call;
    count_out(command);
    if (command->blocking)
        status_end_wait();
    if (call->status != CL_SUCCESS)
        return call->status;

    if (!command->blocking && !command->is_launch)
        HOOKS_RUN(host_access_queued);
    if (!command->event && !command->deferred && !command->blocking)
        return CL_SUCCESS;
    cl_event event = command->event ? *command->event : NULL;
    struct queue *queue = event || command->deferred ? queues_lock(command->queue) : NULL;
    if (queue) {
        HOOKS_RUN(command_enqueued, command, queue);
        registry_unlock(&queue->object);
    }
    if (event)
        events_add(call, event, command);
    if (command->blocking)
        queues_note_completion(&(struct completion){.queue = command->queue,
                                                    .position = command->position,
                                                    .is_early = command->may_write});
    call->returned.event = WORD(event);
    call->has_return |= event || command->blocking;
    return CL_SUCCESS;
}

void command_begin_plain(struct command *command, enum trace_command_kind kind,
                         struct trace_list objects)
{
    EMIT_CALL(command->call, command, COMMAND_FIELDS(command), .kind = kind, .objects = objects);
    bool keeps_bytes = kind == TRACE_command_marker || kind == TRACE_command_barrier;
    command_begin(command, keeps_bytes ? WRITES_NOTHING : WRITES_ANYTHING);
}

#define NO_OBJECTS ((struct trace_list){0})

cl_int wrap_clEnqueueMarker(struct call *call, cl_command_queue command_queue, cl_event *event)
{
    struct command command = {.call = call, .queue = command_queue, .event = event};
    command_begin_plain(&command, TRACE_command_marker, NO_OBJECTS);
    forward_clEnqueueMarker(call, command_queue, event);
    return command_end(&command);
}

cl_int wrap_clEnqueueBarrier(struct call *call, cl_command_queue command_queue)
{
    struct command command = {.call = call, .queue = command_queue};
    command_begin_plain(&command, TRACE_command_barrier, NO_OBJECTS);
    forward_clEnqueueBarrier(call, command_queue);
    return command_end(&command);
}

cl_int wrap_clEnqueueWaitForEvents(struct call *call, cl_command_queue command_queue,
                                   cl_uint num_events, const cl_event *event_list)
{
    struct command command = {
        .call = call, .queue = command_queue, .wait_count = num_events, .waits = event_list};
    command_begin_plain(&command, TRACE_command_barrier, NO_OBJECTS);
    forward_clEnqueueWaitForEvents(call, command_queue, num_events, event_list);
    return command_end(&command);
}

#define DEFINE_ORDERING(name, kind)                                                           \
    cl_int wrap_##name(struct call *call, cl_command_queue command_queue, ENQUEUE_PARAMETERS) \
    {                                                                                         \
        struct command command = COMMAND_OF(CL_FALSE);                                        \
        command_begin_plain(&command, kind, NO_OBJECTS);                                      \
        forward_##name(call, command_queue, ENQUEUE_ARGUMENTS);                               \
        return command_end(&command);                                                         \
    }
DEFINE_ORDERING(clEnqueueMarkerWithWaitList, TRACE_command_marker)
DEFINE_ORDERING(clEnqueueBarrierWithWaitList, TRACE_command_barrier)

#define DEFINE_SHARING(name)                                                                    \
    cl_int wrap_##name(struct call *call, cl_command_queue command_queue, cl_uint num_objects,  \
                       const cl_mem *mem_objects, ENQUEUE_PARAMETERS)                           \
    {                                                                                           \
        struct command command = COMMAND_OF(CL_FALSE);                                          \
        command_begin_plain(&command, TRACE_command_opaque, list_of(mem_objects, num_objects)); \
        forward_##name(call, command_queue, num_objects, mem_objects, ENQUEUE_ARGUMENTS);       \
        return command_end(&command);                                                           \
    }
DEFINE_SHARING(clEnqueueAcquireGLObjects)
DEFINE_SHARING(clEnqueueReleaseGLObjects)
DEFINE_SHARING(clEnqueueAcquireEGLObjectsKHR)
DEFINE_SHARING(clEnqueueReleaseEGLObjectsKHR)

cl_int wrap_clEnqueueMigrateMemObjects(struct call *call, cl_command_queue command_queue,
                                       cl_uint num_mem_objects, const cl_mem *mem_objects,
                                       cl_mem_migration_flags flags, ENQUEUE_PARAMETERS)
{
    struct command command = COMMAND_OF(CL_FALSE);
    bool discards = flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    command_begin_plain(&command, discards ? TRACE_command_discard : TRACE_command_migrate,
                        list_of(mem_objects, num_mem_objects));
    forward_clEnqueueMigrateMemObjects(call, command_queue, num_mem_objects, mem_objects, flags,
                                       ENQUEUE_ARGUMENTS);
    return command_end(&command);
}

cl_int wrap_clEnqueueNativeKernel(struct call *call, cl_command_queue command_queue,
                                  void (*user_func)(void *), void *args, size_t cb_args,
                                  cl_uint num_mem_objects, const cl_mem *mem_list,
                                  const void **args_mem_loc, ENQUEUE_PARAMETERS)
{
    struct command command = COMMAND_OF(CL_FALSE);
    command_begin_plain(&command, TRACE_command_opaque, list_of(mem_list, num_mem_objects));
    forward_clEnqueueNativeKernel(call, command_queue, user_func, args, cb_args, num_mem_objects,
                                  mem_list, args_mem_loc, ENQUEUE_ARGUMENTS);
    return command_end(&command);
}
