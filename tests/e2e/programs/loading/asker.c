// A library with one function, which makes one call.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

int ask(void);
int ask(void)
{
    cl_uint count = 0;
    return clGetPlatformIDs(0, NULL, &count) == CL_SUCCESS && count > 0;
}
