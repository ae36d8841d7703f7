// Counts the program's references to its objects.
#include "preload/opencl/calls/objects.h"

#include "preload/opencl/wrappers.h"

#include <string.h>

void objects_describe_plainly(struct object *object, bool restated)
{
    EMIT(object, OBJECT_FIELDS(object, restated), .kind = object->class->kind);
}

void objects_add(const struct call *call, void *object)
{
    if (!object)
        return;
    uint64_t handle = WORD(((const struct object *)object)->handle);
    registry_add(object);
    // Drivers return some objects along with an error, which programs may release or not.
    if (call->status != CL_SUCCESS)
        EMIT(lent, .handle = handle);
    else
        call_write_backtrace(call);
}

void objects_add_plain(const struct call *call, const struct object_class *class,
                       const void *handle)
{
    objects_add(call, registry_new(class, sizeof(struct object), handle, call->site));
}

// The event is written under the object's lock, so that a restated count agrees with the trace.
static void retain(struct call *call, const void *handle, enum trace_object_kind kind)
{
    struct object *object = registry_lock(handle, kind);
    EMIT_CALL(call, retain, .handle = WORD(handle));
    if (object) {
        object->references++;
        registry_unlock(object);
    } else {
        call_write_backtrace(call);
    }
}

void objects_release(struct call *call, const void *handle, enum trace_object_kind kind)
{
    if (kind == TRACE_object_memory)
        HOOKS_RUN(memory_releasing, handle);
    struct object *object = registry_lock(handle, kind);
    EMIT_CALL(call, release, .handle = WORD(handle));
    if (object) {
        object->references -= object->references > 0;
        registry_unlock_and_collect(object);
    } else {
        call_write_backtrace(call); // now, as the driver may well crash
    }
}

#define DEFINE_COUNTING(name, type, parameter, kind)               \
    cl_int wrap_clRetain##name(struct call *call, type parameter)  \
    {                                                              \
        retain(call, parameter, kind);                             \
        return forward_clRetain##name(call, parameter);            \
    }                                                              \
    cl_int wrap_clRelease##name(struct call *call, type parameter) \
    {                                                              \
        objects_release(call, parameter, kind);                    \
        return forward_clRelease##name(call, parameter);           \
    }
DEFINE_COUNTING(Context, cl_context, context, TRACE_object_context)
DEFINE_COUNTING(CommandQueue, cl_command_queue, command_queue, TRACE_object_queue)
DEFINE_COUNTING(MemObject, cl_mem, memobj, TRACE_object_memory)
DEFINE_COUNTING(Program, cl_program, program, TRACE_object_program)
DEFINE_COUNTING(Kernel, cl_kernel, kernel, TRACE_object_kernel)
DEFINE_COUNTING(Event, cl_event, event, TRACE_object_event)
DEFINE_COUNTING(Sampler, cl_sampler, sampler, TRACE_object_sampler)
DEFINE_COUNTING(CommandBufferKHR, cl_command_buffer_khr, command_buffer, TRACE_object_list)

void objects_note_lent(const struct call *call, size_t size, const void *value)
{
    const void *handle = NULL;
    if (call->status == CL_SUCCESS && value && size >= sizeof handle)
        memcpy(&handle, value, sizeof handle);
    if (handle && !registry_serial(handle))
        EMIT(lent, .handle = WORD(handle));
}

#define DEFINE_LENDING(name, type, parameter, lends)                                             \
    cl_int wrap_##name(struct call *call, type parameter, cl_uint param_name,                    \
                       size_t param_value_size, void *param_value, size_t *param_value_size_ret) \
    {                                                                                            \
        record_##name(call, parameter, param_name, param_value_size, param_value,                \
                      param_value_size_ret);                                                     \
        if (lends)                                                                               \
            objects_note_lent(call, param_value_size, param_value);                              \
        return call->status;                                                                     \
    }
DEFINE_LENDING(clGetCommandQueueInfo, cl_command_queue, command_queue,
               param_name == CL_QUEUE_CONTEXT || param_name == CL_QUEUE_DEVICE_DEFAULT)
DEFINE_LENDING(clGetMemObjectInfo, cl_mem, memobj,
               param_name == CL_MEM_CONTEXT || param_name == CL_MEM_ASSOCIATED_MEMOBJECT)
DEFINE_LENDING(clGetImageInfo, cl_mem, image, param_name == CL_IMAGE_BUFFER)
DEFINE_LENDING(clGetSamplerInfo, cl_sampler, sampler, param_name == CL_SAMPLER_CONTEXT)
DEFINE_LENDING(clGetKernelInfo, cl_kernel, kernel,
               param_name == CL_KERNEL_CONTEXT || param_name == CL_KERNEL_PROGRAM)
