// expect: kernel-reads-write-only
// A counter is created write-only because it is an output, but an atomic increment also loads it.
#include "../programs/case.h"

static const char *source =
    "kernel void count_above(global const int *levels, global int *count, int threshold) {\n"
    "    if (levels[get_global_id(0)] > threshold)\n"
    "        atomic_inc(count);\n"
    "}\n";

int main(void)
{
    set_up();
    int values[32], result[1] = {0};
    for (int i = 0; i < 32; i++)
        values[i] = i;
#ifdef FIXED
    cl_mem_flags count_flags = CL_MEM_READ_WRITE;
#else
    cl_mem_flags count_flags = CL_MEM_WRITE_ONLY;
#endif
    cl_mem levels = new_buffer(CL_MEM_READ_ONLY, sizeof values, values);
    cl_mem count = new_buffer(count_flags, sizeof result, result);
    cl_kernel count_above = new_kernel(source, "count_above", NULL);
    cl_int threshold = 20;
    size_t global = 32;
    MUST(clSetKernelArg(count_above, 0, sizeof levels, &levels));
    MUST(clSetKernelArg(count_above, 1, sizeof count, &count));
    MUST(clSetKernelArg(count_above, 2, sizeof threshold, &threshold));
    MUST(clEnqueueNDRangeKernel(queue, count_above, 1, NULL, &global, NULL, 0, NULL,
                                NULL)); // <- here
    MUST(clEnqueueReadBuffer(queue, count, CL_TRUE, 0, sizeof result, result, 0, NULL, NULL));

    MUST(clReleaseMemObject(levels));
    MUST(clReleaseMemObject(count));
    MUST(clReleaseKernel(count_above));
    return tear_down();
}
