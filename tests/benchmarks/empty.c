// The least that starts a trace: one OpenCL call.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

int main(void)
{
    cl_uint platforms;
    return clGetPlatformIDs(0, NULL, &platforms) != CL_SUCCESS;
}
