// Contexts, and the sampler objects that kernels read images with.
#include "preload/opencl/calls/callbacks.h"
#include "preload/opencl/calls/objects.h"
#include "preload/opencl/calls/own_objects.h"
#include "preload/opencl/wrappers.h"

static const struct object_class context_class = {.kind = TRACE_object_context,
                                                  .describe = objects_describe_plainly};
static const struct object_class sampler_class = {.kind = TRACE_object_sampler,
                                                  .describe = objects_describe_plainly};

cl_context wrap_clCreateContext(struct call *call, const cl_context_properties *properties,
                                cl_uint num_devices, const cl_device_id *devices,
                                error_callback *pfn_notify, void *user_data, cl_int *errcode_ret)
{
    callbacks_wrap_error(&pfn_notify, &user_data);
    cl_context context = record_clCreateContext(call, properties, num_devices, devices, pfn_notify,
                                                user_data, errcode_ret);
    objects_add_plain(call, &context_class, context);
    return context;
}

cl_context wrap_clCreateContextFromType(struct call *call, const cl_context_properties *properties,
                                        cl_device_type device_type, error_callback *pfn_notify,
                                        void *user_data, cl_int *errcode_ret)
{
    callbacks_wrap_error(&pfn_notify, &user_data);
    cl_context context = record_clCreateContextFromType(call, properties, device_type, pfn_notify,
                                                        user_data, errcode_ret);
    objects_add_plain(call, &context_class, context);
    return context;
}

cl_int wrap_clGetContextInfo(struct call *call, cl_context context, cl_context_info param_name,
                             size_t param_value_size, void *param_value,
                             size_t *param_value_size_ret)
{
    record_clGetContextInfo(call, context, param_name, param_value_size, param_value,
                            param_value_size_ret);
    if (call->status == CL_SUCCESS && param_name == CL_CONTEXT_REFERENCE_COUNT && param_value)
        *(cl_uint *)param_value -= own_references(context);
    return call->status;
}

cl_sampler wrap_clCreateSampler(struct call *call, cl_context context, cl_bool normalized_coords,
                                cl_addressing_mode addressing_mode, cl_filter_mode filter_mode,
                                cl_int *errcode_ret)
{
    cl_sampler sampler = record_clCreateSampler(call, context, normalized_coords, addressing_mode,
                                                filter_mode, errcode_ret);
    objects_add_plain(call, &sampler_class, sampler);
    return sampler;
}

cl_sampler wrap_clCreateSamplerWithProperties(struct call *call, cl_context context,
                                              const cl_sampler_properties *sampler_properties,
                                              cl_int *errcode_ret)
{
    cl_sampler sampler =
        record_clCreateSamplerWithProperties(call, context, sampler_properties, errcode_ret);
    objects_add_plain(call, &sampler_class, sampler);
    return sampler;
}
