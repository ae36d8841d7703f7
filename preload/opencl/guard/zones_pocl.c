// Allocates the memory of padded buffers for PoCL.
#include "preload/opencl/guard/zones_pocl.h"

#include "preload/opencl/guard/zones.h"

#include <stdlib.h>
#include <string.h>

bool zones_pocl_drives(cl_device_id device)
{
    cl_platform_id platform = NULL;
    cl_device_type type = 0;
    char name[64] = "";
    DRIVER.clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    DRIVER.clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    DRIVER.clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL);
    return type & CL_DEVICE_TYPE_CPU && strcmp(name, "Portable Computing Language") == 0;
}

static void CL_CALLBACK on_padded_destroyed(cl_mem padded, void *memory)
{
    (void)padded;
    free(memory);
}

cl_mem zones_pocl_new_padded(cl_context context, size_t size, const void *host, char **contents)
{
    void *memory;
    size_t padded_size = size + 2 * (size_t)ZONE_BYTES;
    if (posix_memalign(&memory, ZONE_BYTES, padded_size) != 0)
        return NULL;
    *contents = (char *)memory + ZONE_BYTES;
    if (host)
        memcpy(*contents, host, size);
    cl_mem padded = DRIVER.clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR,
                                          padded_size, memory, NULL);
    if (padded)
        DRIVER.clSetMemObjectDestructorCallback(padded, on_padded_destroyed, memory);
    else
        free(memory);
    return padded;
}
