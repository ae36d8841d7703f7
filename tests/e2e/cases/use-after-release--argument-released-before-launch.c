// expect: use-after-release
// A buffer is released once it is set as an argument, as if the kernel kept it alive.
#include "../programs/case.h"

static const char *source = "kernel void weigh(global const int *weights, global int *data) {\n"
                            "    size_t i = get_global_id(0);\n"
                            "    data[i] *= weights[i];\n"
                            "}\n";

int main(void)
{
    set_up();
    int values[16] = {1, 2, 3, 4};
    cl_mem weights = new_buffer(CL_MEM_READ_ONLY, sizeof values, values);
    cl_mem data = new_buffer(CL_MEM_READ_WRITE, sizeof values, values);
    cl_kernel weigh = new_kernel(source, "weigh", NULL);
    size_t global = 16;
    MUST(clSetKernelArg(weigh, 0, sizeof weights, &weights));
    MUST(clSetKernelArg(weigh, 1, sizeof data, &data));
#ifndef FIXED
    MUST(clReleaseMemObject(weights));
#endif
    clEnqueueNDRangeKernel(queue, weigh, 1, NULL, &global, NULL, 0, NULL, NULL); // <- here
#ifdef FIXED
    MUST(clReleaseMemObject(weights));
#endif
    MUST(clEnqueueReadBuffer(queue, data, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));

    MUST(clReleaseMemObject(data));
    MUST(clReleaseKernel(weigh));
    return tear_down();
}
