// expect: none
// Fill, map, copy, rectangle write and a kernel each initialize one fifth; tempts
// uninitialized-read.
#include "../programs/case.h"

static const char *source = "kernel void fives(global int *v) { v[get_global_id(0)] = 5; }\n";

int main(void)
{
    set_up();
    int one = 1, threes[8], fours[8], got[40];
    size_t piece = sizeof threes, start = 32, n = 8;
    cl_int status;
    for (int i = 0; i < 8; i++)
        threes[i] = 3, fours[i] = 4;
    cl_kernel kernel = new_kernel(source, "fives", NULL);
    cl_mem v = new_buffer(CL_MEM_READ_WRITE, sizeof got, NULL);
    cl_mem hosted =
        clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR, piece, threes, &status);
    MUST(status);
    // The kernel goes first, while the bytes a sampler looks at are still unwritten.
    MUST(clSetKernelArg(kernel, 0, sizeof v, &v));
    MUST(clEnqueueNDRangeKernel(queue, kernel, 1, &start, &n, NULL, 0, NULL, NULL));
    MUST(clEnqueueFillBuffer(queue, v, &one, sizeof one, 0, piece, 0, NULL, NULL));
    int *mapped =
        clEnqueueMapBuffer(queue, v, CL_TRUE, CL_MAP_WRITE, piece, piece, 0, NULL, NULL, &status);
    MUST(status);
    for (int i = 0; i < 8; i++)
        mapped[i] = 2;
    MUST(clEnqueueUnmapMemObject(queue, v, mapped, 0, NULL, NULL));
    MUST(clEnqueueCopyBuffer(queue, hosted, v, 0, 2 * piece, piece, 0, NULL, NULL));
    size_t to[3] = {0, 6, 0}, from[3] = {0, 0, 0}, region[3] = {16, 2, 1};
    MUST(clEnqueueWriteBufferRect(queue, v, CL_TRUE, to, from, region, 0, 0, 0, 0, fours, 0, NULL,
                                  NULL));
    MUST(clEnqueueReadBuffer(queue, v, CL_TRUE, 0, sizeof got, got, 0, NULL, NULL));
    for (int i = 0; i < 40; i++)
        if (got[i] != i / 8 + 1)
            return 1;
    MUST(clReleaseKernel(kernel));
    MUST(clReleaseMemObject(hosted));
    MUST(clReleaseMemObject(v));
    return tear_down();
}
