// expect: uninitialized-read
// The totals are added to without being cleared first, as if a new buffer held zeros.
#include "../programs/case.h"

static const char *source =
    "kernel void accumulate(global const uint *batch, global uint *totals) {\n"
    "    size_t i = get_global_id(0);\n"
    "    totals[i] += batch[i];\n"
    "}\n";

int main(void)
{
    set_up();
    cl_uint values[16] = {5, 6, 7}, result[16];
    cl_mem batch = new_buffer(CL_MEM_READ_ONLY, sizeof values, values);
    cl_mem totals = new_buffer(CL_MEM_READ_WRITE, sizeof result, NULL);
#ifdef FIXED
    cl_uint zero = 0;
    MUST(clEnqueueFillBuffer(queue, totals, &zero, sizeof zero, 0, sizeof result, 0, NULL, NULL));
#endif
    cl_kernel accumulate = new_kernel(source, "accumulate", NULL);
    size_t global = 16;
    MUST(clSetKernelArg(accumulate, 0, sizeof batch, &batch));
    MUST(clSetKernelArg(accumulate, 1, sizeof totals, &totals));
    MUST(clEnqueueNDRangeKernel(queue, accumulate, 1, NULL, &global, NULL, 0, NULL,
                                NULL)); // <- here
    MUST(clEnqueueReadBuffer(queue, totals, CL_TRUE, 0, sizeof result, result, 0, NULL, NULL));

    MUST(clReleaseMemObject(batch));
    MUST(clReleaseMemObject(totals));
    MUST(clReleaseKernel(accumulate));
    return tear_down();
}
