// Under --timing: turns profiling on for each queue, and hides that from a program that has not.
#include "preload/opencl/timing/profiling.h"

#include "preload/core/lock.h"
#include "preload/opencl/driver.h"
#include "preload/opencl/timing/timing.h"
#include "preload/opencl/timing/transfer_hash.h"
#include "preload/opencl/wrappers.h"

#include <stdlib.h>
#include <string.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

enum { MAX_PROPERTIES = 32 };

// What the program asked for when it made a queue. An event may outlive its queue, so this is kept
// until the handle is used again.
struct requested {
    cl_command_queue queue;
    // Profiling is on, though the program did not ask for it.
    bool is_hidden;
    size_t count; // of the program's own list, with its end; 0 where it gave none
    cl_queue_properties properties[MAX_PROPERTIES];
    UT_hash_handle hh;
};

static lock_t lock;
static struct requested *queues;

static void remember(struct requested model)
{
    struct requested *requested;
    lock_take(&lock);
    HASH_FIND_PTR(queues, &model.queue, requested);
    if (requested) {
        model.hh = requested->hh;
        *requested = model;
    } else if (model.is_hidden && (requested = malloc(sizeof *requested))) {
        *requested = model;
        HASH_ADD_PTR(queues, queue, requested);
    }
    lock_drop(&lock);
}

static struct requested requested_for(cl_command_queue queue)
{
    struct requested *requested;
    lock_take(&lock);
    HASH_FIND_PTR(queues, &queue, requested);
    struct requested copy = requested ? *requested : (struct requested){.queue = queue};
    lock_drop(&lock);
    return copy;
}

static cl_command_queue adopt(struct requested *requested, cl_command_queue_properties bits)
{
    requested->is_hidden = !(bits & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE));
    if (requested->queue)
        remember(*requested);
    if (requested->queue && !(bits & CL_QUEUE_ON_DEVICE))
        timing_open(requested->queue, !(bits & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE));
    return requested->queue;
}

static cl_command_queue override_clCreateCommandQueue(struct call *call, cl_context context,
                                                      cl_device_id device,
                                                      cl_command_queue_properties properties,
                                                      cl_int *errcode_ret)
{
    cl_command_queue queue = call->next->clCreateCommandQueue(
        context, device, properties | CL_QUEUE_PROFILING_ENABLE, errcode_ret);
    return adopt(&(struct requested){.queue = queue}, properties);
}

static cl_command_queue override_clCreateCommandQueueWithProperties(
    struct call *call, cl_context context, cl_device_id device,
    const cl_queue_properties *properties, cl_int *errcode_ret)
{
    struct requested requested = {0};
    cl_queue_properties ours[MAX_PROPERTIES + 2] = {0}, *bits = NULL;
    size_t count = 0;
    for (; properties && properties[count]; count += 2) {
        if (count + 2 >= MAX_PROPERTIES)
            return call->next->clCreateCommandQueueWithProperties(context, device, properties,
                                                                  errcode_ret);
        memcpy(ours + count, properties + count, 2 * sizeof *ours);
        bits = ours[count] == CL_QUEUE_PROPERTIES ? &ours[count + 1] : bits;
    }
    requested.count = properties ? count + 1 : 0;
    memcpy(requested.properties, ours, sizeof requested.properties);
    if (!bits) {
        ours[count] = CL_QUEUE_PROPERTIES;
        bits = &ours[count + 1];
    }
    cl_command_queue_properties wanted = *bits;
    *bits |= wanted & CL_QUEUE_ON_DEVICE ? 0 : CL_QUEUE_PROFILING_ENABLE;
    requested.queue =
        call->next->clCreateCommandQueueWithProperties(context, device, ours, errcode_ret);
    return adopt(&requested, wanted);
}

static cl_int override_clSetCommandQueueProperty(struct call *call, cl_command_queue command_queue,
                                                 cl_command_queue_properties properties,
                                                 cl_bool enable,
                                                 cl_command_queue_properties *old_properties)
{
    const cl_command_queue_properties profiling = CL_QUEUE_PROFILING_ENABLE;
    cl_int status = call->next->clSetCommandQueueProperty(
        command_queue, enable ? properties : properties & ~profiling, enable, old_properties);
    struct requested requested = requested_for(command_queue);
    if (status == CL_SUCCESS && old_properties && requested.is_hidden)
        *old_properties &= ~profiling;
    requested.is_hidden = !enable;
    if (status == CL_SUCCESS && properties & profiling)
        remember(requested);
    return status;
}

static cl_int override_clGetCommandQueueInfo(struct call *call, cl_command_queue command_queue,
                                             cl_command_queue_info param_name,
                                             size_t param_value_size, void *param_value,
                                             size_t *param_value_size_ret)
{
    // Each event that is held for its times may count as a reference.
    if (param_name == CL_QUEUE_REFERENCE_COUNT)
        timing_collect();
    struct requested requested = requested_for(command_queue);
    if (!requested.is_hidden || param_name != CL_QUEUE_PROPERTIES_ARRAY) {
        cl_int status = call->next->clGetCommandQueueInfo(
            command_queue, param_name, param_value_size, param_value, param_value_size_ret);
        if (status == CL_SUCCESS && requested.is_hidden && param_name == CL_QUEUE_PROPERTIES &&
            param_value)
            *(cl_command_queue_properties *)param_value &=
                ~(cl_command_queue_properties)CL_QUEUE_PROFILING_ENABLE;
        return status;
    }
    size_t size = requested.count * sizeof *requested.properties;
    cl_int status =
        call->next->clGetCommandQueueInfo(command_queue, param_name, 0, NULL, &(size_t){0});
    if (status != CL_SUCCESS || (param_value && param_value_size < size))
        return status == CL_SUCCESS ? CL_INVALID_VALUE : status;
    if (param_value)
        memcpy(param_value, requested.properties, size);
    if (param_value_size_ret)
        *param_value_size_ret = size;
    return CL_SUCCESS;
}

static cl_int override_clGetEventProfilingInfo(struct call *call, cl_event event,
                                               cl_profiling_info param_name,
                                               size_t param_value_size, void *param_value,
                                               size_t *param_value_size_ret)
{
    cl_command_queue queue = NULL;
    call_is_own = true;
    DRIVER.clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &queue, NULL);
    call_is_own = false;
    if (requested_for(queue).is_hidden)
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    return call->next->clGetEventProfilingInfo(event, param_name, param_value_size, param_value,
                                               param_value_size_ret);
}

static cl_int override_clGetEventInfo(struct call *call, cl_event event, cl_event_info param_name,
                                      size_t param_value_size, void *param_value,
                                      size_t *param_value_size_ret)
{
    cl_int status = call->next->clGetEventInfo(event, param_name, param_value_size, param_value,
                                               param_value_size_ret);
    if (status == CL_SUCCESS && param_name == CL_EVENT_REFERENCE_COUNT && param_value)
        *(cl_uint *)param_value -= timing_holds(event);
    return status;
}

void profiling_attach(void)
{
    if (!settings.timing)
        return;
    timing_attach();
    transfer_hash_attach();
    hooks.wraps_driver = true;
    overrides.clCreateCommandQueue = override_clCreateCommandQueue;
    overrides.clCreateCommandQueueWithProperties = override_clCreateCommandQueueWithProperties;
    overrides.clSetCommandQueueProperty = override_clSetCommandQueueProperty;
    overrides.clGetCommandQueueInfo = override_clGetCommandQueueInfo;
    overrides.clGetEventProfilingInfo = override_clGetEventProfilingInfo;
    overrides.clGetEventInfo = override_clGetEventInfo;
}
