// expect: double-release
// For an in-place run the output is the input's handle, not retained, and clean-up releases both.
#include "../programs/case.h"

static const char *source = "kernel void shift(global const int *in, global int *out) {\n"
                            "    size_t i = get_global_id(0);\n"
                            "    out[i] = in[i] + 7;\n"
                            "}\n";

int main(void)
{
    set_up();
    int values[16] = {0};
    cl_mem in = new_buffer(CL_MEM_READ_WRITE, sizeof values, values);
    cl_mem out = in;
#ifdef FIXED
    MUST(clRetainMemObject(out));
#endif
    cl_kernel shift = new_kernel(source, "shift", NULL);
    size_t global = 16;
    MUST(clSetKernelArg(shift, 0, sizeof in, &in));
    MUST(clSetKernelArg(shift, 1, sizeof out, &out));
    MUST(clEnqueueNDRangeKernel(queue, shift, 1, NULL, &global, NULL, 0, NULL, NULL));
    MUST(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));

    MUST(clReleaseKernel(shift));
    MUST(clReleaseMemObject(in));
    clReleaseMemObject(out); // <- here
    return tear_down();
}
