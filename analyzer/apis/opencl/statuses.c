// What each status means, for a failure whose cause the trace does not single out.
#include "analyzer/apis/opencl/failures.h"

// clang-format off
static const struct {
    int32_t status;
    const char *meaning;
} meanings[] = {
    {CL_DEVICE_NOT_FOUND, "there is no device of the type that was asked for"},
    {CL_DEVICE_NOT_AVAILABLE, "the device cannot be used at present"},
    {CL_COMPILER_NOT_AVAILABLE, "the device has no compiler"},
    {CL_MEM_OBJECT_ALLOCATION_FAILURE, "the driver could not allocate a memory object's bytes, which it may put off until their first use"},
    {CL_OUT_OF_RESOURCES, "the driver could not get what it needs on the device"},
    {CL_OUT_OF_HOST_MEMORY, "the driver could not get what it needs on the host"},
    {CL_PROFILING_INFO_NOT_AVAILABLE, "times exist only for a complete command of a queue with CL_QUEUE_PROFILING_ENABLE"},
    {CL_MEM_COPY_OVERLAP, "the source and the destination overlap"},
    {CL_IMAGE_FORMAT_MISMATCH, "the two images differ in format"},
    {CL_IMAGE_FORMAT_NOT_SUPPORTED, "the device does not support the image's format"},
    {CL_BUILD_PROGRAM_FAILURE, "the program does not build"},
    {CL_MAP_FAILURE, "the driver could not map the region into the host's address space"},
    {CL_MISALIGNED_SUB_BUFFER_OFFSET, "a sub-buffer's origin is not a multiple of CL_DEVICE_MEM_BASE_ADDR_ALIGN"},
    {CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "an event that the call waits for ended with an error"},
    {CL_COMPILE_PROGRAM_FAILURE, "the program does not compile"},
    {CL_LINKER_NOT_AVAILABLE, "the device has no linker"},
    {CL_LINK_PROGRAM_FAILURE, "the program does not link"},
    {CL_DEVICE_PARTITION_FAILED, "the device could not be divided any further in this way"},
    {CL_KERNEL_ARG_INFO_NOT_AVAILABLE, "a driver need only keep this for a program built from source with -cl-kernel-arg-info"},
    {CL_INVALID_VALUE, "an argument has a value that this function does not take"},
    {CL_INVALID_DEVICE_TYPE, "device_type is not a valid type of device"},
    {CL_INVALID_PLATFORM, "the platform is not valid, or none was given and none could be chosen"},
    {CL_INVALID_DEVICE, "a device is not valid, or does not belong to the context, program or kernel"},
    {CL_INVALID_CONTEXT, "the context is not valid, or the call's objects belong to different contexts"},
    {CL_INVALID_QUEUE_PROPERTIES, "the device does not support these properties of a queue"},
    {CL_INVALID_COMMAND_QUEUE, "the queue is not valid, or is of the wrong kind for this call"},
    {CL_INVALID_HOST_PTR, "host_ptr does not go with the flags"},
    {CL_INVALID_MEM_OBJECT, "a memory object is not valid, or is of the wrong kind for this call"},
    {CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the image's format is missing or not valid, or does not suit the object that it is made from"},
    {CL_INVALID_IMAGE_SIZE, "the device does not support an image of this size"},
    {CL_INVALID_SAMPLER, "the sampler is not valid"},
    {CL_INVALID_BINARY, "a device has no valid binary of the program"},
    {CL_INVALID_BUILD_OPTIONS, "the driver does not accept the options"},
    {CL_INVALID_PROGRAM, "the program is not valid, or is of the wrong kind for this call"},
    {CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built with success for the device"},
    {CL_INVALID_KERNEL_NAME, "the program has no kernel of this name"},
    {CL_INVALID_KERNEL_DEFINITION, "the kernel's parameters differ between the program's devices"},
    {CL_INVALID_KERNEL, "the kernel is not valid"},
    {CL_INVALID_ARG_INDEX, "the kernel has no parameter with this index"},
    {CL_INVALID_ARG_VALUE, "the value does not suit the kernel's parameter"},
    {CL_INVALID_ARG_SIZE, "arg_size does not suit the kernel's parameter"},
    {CL_INVALID_KERNEL_ARGS, "not all of the kernel's arguments have been set"},
    {CL_INVALID_WORK_DIMENSION, "the device does not support this work_dim"},
    {CL_INVALID_WORK_GROUP_SIZE, "the size of a work-group does not suit the global size, the kernel or the device"},
    {CL_INVALID_WORK_ITEM_SIZE, "a local size is above its limit in CL_DEVICE_MAX_WORK_ITEM_SIZES"},
    {CL_INVALID_GLOBAL_OFFSET, "the device does not support this global_work_offset"},
    {CL_INVALID_EVENT_WAIT_LIST, "the wait list does not go with its count, or holds an event that is not valid"},
    {CL_INVALID_EVENT, "an event is not valid, or is of the wrong kind for this call"},
    {CL_INVALID_OPERATION, "the device does not support this, or an object's flags or state forbid it"},
    {CL_INVALID_GL_OBJECT, "the OpenGL object is missing, of the wrong kind, or without storage"},
    {CL_INVALID_BUFFER_SIZE, "the size is 0, or more than can be allocated"},
    {CL_INVALID_MIP_LEVEL, "the image or texture has no such level, or the driver does not support it"},
    {CL_INVALID_GLOBAL_WORK_SIZE, "the device does not support this global_work_size"},
    {CL_INVALID_PROPERTY, "a property is not supported, has a value that is not valid, or is given twice"},
    {CL_INVALID_IMAGE_DESCRIPTOR, "the image's description is missing or not valid"},
    {CL_INVALID_COMPILER_OPTIONS, "the driver does not accept the options"},
    {CL_INVALID_LINKER_OPTIONS, "the driver does not accept the options"},
    {CL_INVALID_DEVICE_PARTITION_COUNT, "the device cannot give these numbers of sub-devices or compute units"},
    {CL_INVALID_PIPE_SIZE, "the size or the number of packets is 0, or a packet is larger than CL_DEVICE_PIPE_MAX_PACKET_SIZE"},
    {CL_INVALID_DEVICE_QUEUE, "the argument is not a valid queue on the device"},
    {CL_INVALID_SPEC_ID, "the program has no specialization constant with this id"},
    {CL_MAX_SIZE_RESTRICTION_EXCEEDED, "the argument is larger than the kernel's code allows"},
    {CL_PLATFORM_NOT_FOUND_KHR, "the loader found no OpenCL driver"},
};
// clang-format on

const char *ldc_opencl_status_meaning(int32_t status)
{
    for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++) {
        if (meanings[i].status == status)
            return meanings[i].meaning;
    }
    return NULL;
}
