// Finds the buffer behind an image.
#include "preload/opencl/sampling/buffer_images.h"

struct memory_argument buffer_images_unwrap(struct memory_argument argument)
{
    cl_mem image = (cl_mem)argument.handle, buffer = NULL;
    cl_mem_object_type type = 0;
    if (argument.memory.kind == TRACE_memory_image)
        DRIVER.clGetMemObjectInfo(image, CL_MEM_TYPE, sizeof type, &type, NULL);
    if (type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
        DRIVER.clGetImageInfo(image, CL_IMAGE_BUFFER, sizeof buffer, &buffer, NULL);
    // The image's flags stay: they allow no more than the buffer's.
    if (buffer) {
        argument.handle = buffer;
        argument.memory.kind = TRACE_memory_buffer;
    }
    return argument;
}
