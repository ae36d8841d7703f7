// Makes and finishes command queues.
#include "preload/opencl/calls/queues.h"

#include "preload/core/status.h"
#include "preload/opencl/calls/devices.h"
#include "preload/opencl/wrappers.h"

#include <stdlib.h>

static _Atomic uint64_t all_completions;

static void describe(struct object *object, bool restated)
{
    const struct queue *queue = (const struct queue *)object;
    EMIT(queue, OBJECT_FIELDS(object, restated), .context = WORD(queue->context),
         .device = WORD(queue->device), .properties = queue->properties & TRACE_OPENCL_BITS);
}

static void clear(struct object *object)
{
    HOOKS_RUN(queue_released, (struct queue *)object);
}

static const struct object_class queue_class = {
    .kind = TRACE_object_queue, .pass = 1, .describe = describe, .clear = clear};

unsigned queues_reserve_slot(void)
{
    static unsigned reserved;
    if (reserved == QUEUE_FEATURE_SLOTS)
        abort();
    return reserved++;
}

void *queues_look_up(uint64_t handle)
{
    return registry_find((const void *)handle, TRACE_object_queue);
}

static void add(const struct call *call, cl_command_queue handle, cl_context context,
                cl_device_id device, cl_command_queue_properties properties)
{
    // Asking for the default device queue again returns the same one, retained.
    struct queue *queue = properties & CL_QUEUE_ON_DEVICE_DEFAULT ? queues_lock(handle) : NULL;
    if (queue) {
        queue->object.references++;
        EMIT(lent, .handle = WORD(handle));
        registry_unlock(&queue->object);
        return;
    }
    queue = registry_new(&queue_class, sizeof *queue, handle, call->site);
    if (!queue)
        return;
    queue->context = context;
    queue->device = device;
    queue->properties = properties;
    // Each queue starts far above all earlier ones. An old event of a queue that had the same
    // handle then cannot mark work of this one as complete.
    static _Atomic uint64_t made;
    queue->position = ++made << 36;
    devices_note(device);
    HOOKS_RUN(queue_created, queue);
    objects_add(call, queue);
}

cl_command_queue wrap_clCreateCommandQueue(struct call *call, cl_context context,
                                           cl_device_id device,
                                           cl_command_queue_properties properties,
                                           cl_int *errcode_ret)
{
    cl_command_queue queue =
        record_clCreateCommandQueue(call, context, device, properties, errcode_ret);
    add(call, queue, context, device, properties);
    return queue;
}

cl_command_queue wrap_clCreateCommandQueueWithProperties(struct call *call, cl_context context,
                                                         cl_device_id device,
                                                         const cl_queue_properties *properties,
                                                         cl_int *errcode_ret)
{
    cl_command_queue queue =
        record_clCreateCommandQueueWithProperties(call, context, device, properties, errcode_ret);
    cl_command_queue_properties bits = 0;
    for (const cl_queue_properties *pair = properties; queue && pair && pair[0]; pair += 2) {
        if (pair[0] == CL_QUEUE_PROPERTIES)
            bits = pair[1];
    }
    add(call, queue, context, device, bits);
    return queue;
}

cl_int wrap_clSetCommandQueueProperty(struct call *call, cl_command_queue command_queue,
                                      cl_command_queue_properties properties, cl_bool enable,
                                      cl_command_queue_properties *old_properties)
{
    record_clSetCommandQueueProperty(call, command_queue, properties, enable, old_properties);
    struct queue *queue = call->status == CL_SUCCESS ? queues_lock(command_queue) : NULL;
    if (queue) {
        queue->properties = (queue->properties & ~properties) | (enable ? properties : 0);
        describe(&queue->object, true);
        registry_unlock(&queue->object);
    }
    return call->status;
}

cl_int wrap_clFinish(struct call *call, cl_command_queue command_queue)
{
    EMIT_CALL(call, wait, .queue = WORD(command_queue));
    struct completion completion = {.queue = command_queue, .whole_queue = true};
    struct queue *queue = queues_find(command_queue);
    completion.position = queue ? queue->position : 0;
    status_begin_wait();
    if (queue) {
        HOOKS_RUN(finish_begins, queue);
        HOOKS_RUN(wait_begins, queue, completion.position);
    }
    forward_clFinish(call, command_queue);
    status_end_wait();
    if (call->status == CL_SUCCESS)
        queues_note_completion(&completion);
    else
        queues_note_unknown_completion();
    call->has_return = true;
    return call->status;
}

void queues_note_completion(const struct completion *completion)
{
    struct queue *queue = queues_lock(completion->queue);
    if (!queue) {
        queues_note_unknown_completion();
        return;
    }
    HOOKS_RUN(queue_completed, queue, completion);
    queue->completions++;
    atomic_fetch_add(&all_completions, 1);
    registry_unlock(&queue->object);
    HOOKS_RUN(collect);
}

void queues_note_unknown_completion(void)
{
    atomic_fetch_add(&all_completions, 1);
    HOOKS_RUN(collect);
}

uint64_t queue_other_completions(const struct queue *queue)
{
    return atomic_load(&all_completions) - queue->completions;
}
