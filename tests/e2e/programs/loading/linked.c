// Links libOpenCL. Serves as a program, and as a library that `opener` loads.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

#define CL(name) name
#include "../bump.h"

int run(void);

int run(void)
{
    return bump_once();
}

int main(void)
{
    return run() != 2;
}
