// Calls that the shim counts and does not record, each followed by one that it must record.
#include "example.h"

enum { TIMES = 100 };

// All from one site.
static cl_int ask_size(cl_mem buffer, size_t room)
{
    size_t size;
    return clGetMemObjectInfo(buffer, CL_MEM_SIZE, room, &size, NULL);
}

static void questions(void)
{
    cl_mem buffer = new_buffer(0, sizeof host, host);
    // This keeps the buffer alive in the driver.
    cl_mem part =
        clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 4}, NULL);
    for (int i = 0; i < TIMES; i++)
        MUST(ask_size(buffer, sizeof(size_t)));
    MUST(ask_size(buffer, 1) != CL_INVALID_VALUE);
    MUST(clReleaseMemObject(buffer));
    MUST(ask_size(buffer, sizeof(size_t)));
    MUST(clReleaseMemObject(part));
}

// The sizes of the last two launches are one too large for the short form of the event.
static void arguments(void)
{
    cl_kernel kernel = new_kernel("kernel void idle(int narrow, long wide) {}");
    for (int i = 0; i < TIMES; i++) {
        MUST(clSetKernelArg(kernel, 0, sizeof(cl_int), &(cl_int){i < TIMES - 1 ? 1 : -2}));
        MUST(clSetKernelArg(kernel, 1, sizeof(cl_long), &(cl_long){-((cl_long)1 << 40)}));
    }
    launch(queue, kernel, 1);
    size_t beyond_16 = 1 << 16, beyond_32 = (size_t)1 << 32, odd = 3;
    MUST(!clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &odd, &beyond_16, 0, NULL, NULL));
    MUST(!clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &beyond_32, &odd, 0, NULL, NULL));
    MUST(clFinish(queue));
    MUST(clReleaseKernel(kernel));
}

int main(void)
{
    set_up();
    questions();
    arguments();
    return tear_down();
}
