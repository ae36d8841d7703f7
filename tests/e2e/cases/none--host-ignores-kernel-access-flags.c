// expect: none
// READ_ONLY and WRITE_ONLY bind kernels only; tempts a checker to apply them to host transfers.
#include "../programs/case.h"

static const char *source = "kernel void odd(global const int *in, global int *out) {\n"
                            "    size_t i = get_global_id(0);\n"
                            "    if (i & 1) out[i] = in[i] * 2;\n"
                            "}\n";

int main(void)
{
    set_up();
    int data[16], back[16], got[16], seven = 7;
    size_t n = 16;
    for (int i = 0; i < 16; i++)
        data[i] = 100 + i;
    cl_kernel kernel = new_kernel(source, "odd", NULL);
    cl_mem in = new_buffer(CL_MEM_READ_ONLY, sizeof data, NULL);
    cl_mem out = new_buffer(CL_MEM_WRITE_ONLY, sizeof data, NULL);
    MUST(clEnqueueWriteBuffer(queue, out, CL_TRUE, 0, sizeof data, data, 0, NULL, NULL));
    MUST(clEnqueueCopyBuffer(queue, out, in, 0, 0, sizeof data, 0, NULL, NULL));
    MUST(clEnqueueFillBuffer(queue, out, &seven, sizeof seven, 0, sizeof data, 0, NULL, NULL));
    MUST(clSetKernelArg(kernel, 0, sizeof in, &in));
    MUST(clSetKernelArg(kernel, 1, sizeof out, &out));
    MUST(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &n, NULL, 0, NULL, NULL));
    MUST(clEnqueueReadBuffer(queue, in, CL_TRUE, 0, sizeof back, back, 0, NULL, NULL));
    MUST(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof got, got, 0, NULL, NULL));
    for (int i = 0; i < 16; i++)
        if (back[i] != data[i] || got[i] != (i & 1 ? data[i] * 2 : 7))
            return 1;
    MUST(clReleaseKernel(kernel));
    MUST(clReleaseMemObject(in));
    MUST(clReleaseMemObject(out));
    return tear_down();
}
