// expect: kernel-out-of-bounds
// The global size is rounded up to whole work-groups, and the kernel never checks the count.
#include "../programs/case.h"

static const char *source = "kernel void negate(global int *data, int count) {\n"
                            "    int i = get_global_id(0);\n"
#ifdef FIXED
                            "    if (i >= count) return;\n"
#endif
                            "    data[i] = -data[i];\n"
                            "}\n";

int main(void)
{
    set_up();
    int values[31];
    cl_int count = 31;
    for (int i = 0; i < count; i++)
        values[i] = i;
    cl_mem data = new_buffer(CL_MEM_READ_WRITE, sizeof values, values);
    cl_kernel negate = new_kernel(source, "negate", NULL);
    size_t local = 8, global = (count + local - 1) / local * local;
    MUST(clSetKernelArg(negate, 0, sizeof data, &data));
    MUST(clSetKernelArg(negate, 1, sizeof count, &count));
    MUST(clEnqueueNDRangeKernel(queue, negate, 1, NULL, &global, &local, 0, NULL, NULL)); // <- here
    MUST(clEnqueueReadBuffer(queue, data, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));

    MUST(clReleaseMemObject(data));
    MUST(clReleaseKernel(negate));
    return tear_down();
}
