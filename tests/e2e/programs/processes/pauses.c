// Makes some calls, prints "ready", waits for its input to end, makes many more, prints "done".
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>

int main(void)
{
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return 1;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    puts("ready");
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    // More events than the rings hold, so that one which nobody empties would block.
    for (int i = 0; i < 500000; i++)
        if (clReleaseMemObject(clCreateBuffer(context, CL_MEM_READ_WRITE, 64, NULL, NULL)))
            return 1;
    puts("done");
    return clReleaseContext(context);
}
