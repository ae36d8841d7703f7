// Reads past a buffer's end, and then makes many harmless calls.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

int main(void)
{
    cl_platform_id platform;
    cl_device_id device;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    char bytes[128];
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof bytes / 2, NULL, NULL);
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof bytes, bytes, 0, NULL, NULL);
    for (int i = 0; i < 2000; i++) {
        clRetainMemObject(buffer);
        clReleaseMemObject(buffer);
    }
    clReleaseMemObject(buffer);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return 0;
}
