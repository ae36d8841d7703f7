// Under --timing: turns profiling on for each queue, and hides that from a program that has not.
#include "preload/core/lock.h"
#include "preload/opencl/entry/routes.h"
#include "preload/opencl/timing/timing.h"
#include "preload/opencl/wrappers.h"

#include <stdlib.h>
#include <string.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

enum { MAX_PROPERTIES = 32 };

// An event may outlive its queue, so this stays until the handle is used again.
struct disguise {
    cl_command_queue queue;
    bool is_hidden;
    size_t count; // of the program's own list, with its end; 0 where it gave none
    cl_queue_properties properties[MAX_PROPERTIES];
    UT_hash_handle hh;
};

static lock_t lock;
static struct disguise *disguises;

static void put_on(struct disguise model)
{
    struct disguise *disguise;
    lock_take(&lock);
    HASH_FIND_PTR(disguises, &model.queue, disguise);
    if (disguise) {
        model.hh = disguise->hh;
        *disguise = model;
    } else if (model.is_hidden && (disguise = malloc(sizeof *disguise))) {
        *disguise = model;
        HASH_ADD_PTR(disguises, queue, disguise);
    }
    lock_drop(&lock);
}

static struct disguise disguise_of(cl_command_queue queue)
{
    struct disguise *disguise;
    lock_take(&lock);
    HASH_FIND_PTR(disguises, &queue, disguise);
    struct disguise copy = disguise ? *disguise : (struct disguise){.queue = queue};
    lock_drop(&lock);
    return copy;
}

static cl_command_queue adopt(struct disguise *disguise, cl_command_queue_properties bits)
{
    disguise->is_hidden = !(bits & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE));
    if (disguise->queue)
        put_on(*disguise);
    if (disguise->queue && !(bits & CL_QUEUE_ON_DEVICE))
        timing_open(disguise->queue, !(bits & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE));
    return disguise->queue;
}

cl_command_queue timed_clCreateCommandQueue(struct call *call, cl_context context,
                                            cl_device_id device,
                                            cl_command_queue_properties properties,
                                            cl_int *errcode_ret)
{
    cl_command_queue queue = call->next->clCreateCommandQueue(
        context, device, properties | CL_QUEUE_PROFILING_ENABLE, errcode_ret);
    return adopt(&(struct disguise){.queue = queue}, properties);
}

cl_command_queue timed_clCreateCommandQueueWithProperties(struct call *call, cl_context context,
                                                          cl_device_id device,
                                                          const cl_queue_properties *properties,
                                                          cl_int *errcode_ret)
{
    struct disguise disguise = {0};
    cl_queue_properties ours[MAX_PROPERTIES + 2] = {0}, *bits = NULL;
    size_t count = 0;
    for (; properties && properties[count]; count += 2) {
        if (count + 2 >= MAX_PROPERTIES)
            return call->next->clCreateCommandQueueWithProperties(context, device, properties,
                                                                  errcode_ret);
        memcpy(ours + count, properties + count, 2 * sizeof *ours);
        bits = ours[count] == CL_QUEUE_PROPERTIES ? &ours[count + 1] : bits;
    }
    disguise.count = properties ? count + 1 : 0;
    memcpy(disguise.properties, ours, sizeof disguise.properties);
    if (!bits) {
        ours[count] = CL_QUEUE_PROPERTIES;
        bits = &ours[count + 1];
    }
    cl_command_queue_properties wanted = *bits;
    *bits |= wanted & CL_QUEUE_ON_DEVICE ? 0 : CL_QUEUE_PROFILING_ENABLE;
    disguise.queue =
        call->next->clCreateCommandQueueWithProperties(context, device, ours, errcode_ret);
    return adopt(&disguise, wanted);
}

cl_int timed_clSetCommandQueueProperty(struct call *call, cl_command_queue command_queue,
                                       cl_command_queue_properties properties, cl_bool enable,
                                       cl_command_queue_properties *old_properties)
{
    const cl_command_queue_properties profiling = CL_QUEUE_PROFILING_ENABLE;
    cl_int status = call->next->clSetCommandQueueProperty(
        command_queue, enable ? properties : properties & ~profiling, enable, old_properties);
    struct disguise disguise = disguise_of(command_queue);
    if (status == CL_SUCCESS && old_properties && disguise.is_hidden)
        *old_properties &= ~profiling;
    disguise.is_hidden = !enable;
    if (status == CL_SUCCESS && properties & profiling)
        put_on(disguise);
    return status;
}

cl_int timed_clGetCommandQueueInfo(struct call *call, cl_command_queue command_queue,
                                   cl_command_queue_info param_name, size_t param_value_size,
                                   void *param_value, size_t *param_value_size_ret)
{
    // Each event that is held for its times may count as a reference.
    if (param_name == CL_QUEUE_REFERENCE_COUNT)
        timing_harvest();
    struct disguise disguise = disguise_of(command_queue);
    if (!disguise.is_hidden || param_name != CL_QUEUE_PROPERTIES_ARRAY) {
        cl_int status = call->next->clGetCommandQueueInfo(
            command_queue, param_name, param_value_size, param_value, param_value_size_ret);
        if (status == CL_SUCCESS && disguise.is_hidden && param_name == CL_QUEUE_PROPERTIES &&
            param_value)
            *(cl_command_queue_properties *)param_value &=
                ~(cl_command_queue_properties)CL_QUEUE_PROFILING_ENABLE;
        return status;
    }
    size_t size = disguise.count * sizeof *disguise.properties;
    cl_int status =
        call->next->clGetCommandQueueInfo(command_queue, param_name, 0, NULL, &(size_t){0});
    if (status != CL_SUCCESS || (param_value && param_value_size < size))
        return status == CL_SUCCESS ? CL_INVALID_VALUE : status;
    if (param_value)
        memcpy(param_value, disguise.properties, size);
    if (param_value_size_ret)
        *param_value_size_ret = size;
    return CL_SUCCESS;
}

cl_int timed_clGetEventProfilingInfo(struct call *call, cl_event event,
                                     cl_profiling_info param_name, size_t param_value_size,
                                     void *param_value, size_t *param_value_size_ret)
{
    cl_command_queue queue = NULL;
    call_is_own = true;
    DRIVER.clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &queue, NULL);
    call_is_own = false;
    if (disguise_of(queue).is_hidden)
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    return call->next->clGetEventProfilingInfo(event, param_name, param_value_size, param_value,
                                               param_value_size_ret);
}

cl_int timed_clGetEventInfo(struct call *call, cl_event event, cl_event_info param_name,
                            size_t param_value_size, void *param_value,
                            size_t *param_value_size_ret)
{
    cl_int status = call->next->clGetEventInfo(event, param_name, param_value_size, param_value,
                                               param_value_size_ret);
    if (status == CL_SUCCESS && param_name == CL_EVENT_REFERENCE_COUNT && param_value)
        *(cl_uint *)param_value -= timing_holds(event);
    return status;
}
