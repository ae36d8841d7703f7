// Makes and finishes command queues.
#include "preload/opencl/calls/queues.h"

#include "preload/opencl/calls/devices.h"
#include "preload/opencl/exit/exit_wait.h"
#include "preload/opencl/guard/zone_checker.h"
#include "preload/opencl/sampling/host_samples.h"
#include "preload/opencl/sampling/sampler.h"
#include "preload/opencl/timing/timing.h"
#include "preload/opencl/wrappers.h"

#include <stdlib.h>

static _Atomic uint64_t all_proofs;

static void describe(struct object *object, bool restated)
{
    const struct queue *queue = (const struct queue *)object;
    EMIT(queue, OBJECT_FIELDS(object, restated), .context = WORD(queue->context),
         .device = WORD(queue->device), .properties = queue->properties & TRACE_OPENCL_BITS);
}

// Runs before the program's last release reaches the driver, so the handle is still good.
static void clear(struct object *object)
{
    struct queue *queue = (struct queue *)object;
    if (queue->sampler)
        sampler_close(queue->sampler);
    if (queue->inspector)
        inspector_close(queue->inspector);
    timing_close((cl_command_queue)object->handle);
    free(queue->host_samples);
}

static const struct object_class queue_class = {
    .kind = TRACE_object_queue, .pass = 1, .describe = describe, .clear = clear};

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
    // A proof from an earlier queue that had this handle covers nothing of this one.
    static _Atomic uint64_t made;
    queue->transfers = ++made << 36;
    devices_note(device);
    drain_adopt(queue);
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
    struct proof proof = {.queue = command_queue, .whole_queue = true};
    struct queue *queue = queues_find(command_queue);
    proof.transfers = queue ? queue->transfers : 0;
    if (queue && queue->sampler)
        sampler_seal(queue->sampler);
    if (forward_clFinish(call, command_queue) == CL_SUCCESS)
        queues_note_proof(&proof);
    else
        queues_note_unknown_proof();
    call->has_return = true;
    return call->status;
}

void queues_note_proof(const struct proof *proof)
{
    struct queue *queue = queues_lock(proof->queue);
    if (!queue) {
        queues_note_unknown_proof();
        return;
    }
    host_samples_settle(queue, proof);
    if (queue->sampler && (proof->whole_queue || (queue_is_in_order(queue) && !proof->is_early)))
        sampler_prove(queue->sampler, proof->transfers);
    queue->proofs++;
    atomic_fetch_add(&all_proofs, 1);
    registry_unlock(&queue->object);
    sampler_harvest();
    timing_harvest();
}

void queues_note_unknown_proof(void)
{
    atomic_fetch_add(&all_proofs, 1);
    sampler_harvest();
    timing_harvest();
}

uint64_t queue_foreign_proofs(const struct queue *queue)
{
    return atomic_load(&all_proofs) - queue->proofs;
}
