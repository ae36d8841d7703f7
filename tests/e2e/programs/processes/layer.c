// A loader layer whose exported functions call each other. It lets a program hold up its fills,
// and takes the flags of vendors. With -DLAGS, no event ever reads as complete.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdio.h>

static const cl_icd_dispatch *below;

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices,
                    const char *options, void (*notify)(cl_program, void *), void *data)
{
    puts("the layer saw a build");
    return below->clBuildProgram(program, count, devices, options, notify, data);
}

static cl_mem create(cl_context context, cl_mem_flags flags, size_t size, void *host,
                     cl_int *status)
{
    return below->clCreateBuffer(context, flags & CL_UINT_MAX, size, host, status);
}

__attribute__((weak)) void before_fill(void);

static cl_int fill(cl_command_queue queue, cl_mem buffer, const void *pattern, size_t pattern_size,
                   size_t offset, size_t size, cl_uint count, const cl_event *waits,
                   cl_event *event)
{
    if (before_fill)
        before_fill();
    return below->clEnqueueFillBuffer(queue, buffer, pattern, pattern_size, offset, size, count,
                                      waits, event);
}

static cl_int tell_of_event(cl_event event, cl_event_info name, size_t size, void *value,
                            size_t *size_ret)
{
    cl_int status = below->clGetEventInfo(event, name, size, value, size_ret);
#ifdef LAGS
    if (status == CL_SUCCESS && name == CL_EVENT_COMMAND_EXECUTION_STATUS && value)
        *(cl_int *)value = CL_RUNNING;
#endif
    return status;
}

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                      size_t *param_value_size_ret)
{
    (void)param_value_size, (void)param_value_size_ret;
    if (param_name != CL_LAYER_API_VERSION)
        return CL_INVALID_VALUE;
    *(cl_layer_api_version *)param_value = CL_LAYER_API_VERSION_100;
    return CL_SUCCESS;
}

cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *target, cl_uint *own_count,
                                 const cl_icd_dispatch **own, const cl_properties *properties);
cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *target, cl_uint *own_count,
                                 const cl_icd_dispatch **own, const cl_properties *properties)
{
    (void)count, (void)properties;
    static const cl_icd_dispatch table = {.clBuildProgram = build,
                                          .clCreateBuffer = create,
                                          .clEnqueueFillBuffer = fill,
                                          .clGetEventInfo = tell_of_event};
    below = target;
    *own = &table;
    *own_count = sizeof table / sizeof(void *);
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                   cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
    return clInitLayerWithProperties(num_entries, target_dispatch, num_entries_ret,
                                     layer_dispatch_ret, NULL);
}
