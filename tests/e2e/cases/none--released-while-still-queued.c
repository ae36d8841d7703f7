// expect: none
// Queued commands keep their objects alive; tempts use-after-release, and a sampler that reads
// late.
#include "../programs/case.h"

static const char *source =
    "kernel void churn(global const uint *in, global uint *out, int rounds) {\n"
    "    uint x = in[get_global_id(0)];\n"
    "    for (int r = 0; r < rounds; r++) x = x * 1664525u + (x >> 7);\n"
    "    out[get_global_id(0)] = x;\n"
    "}\n";

int main(void)
{
    set_up();
    cl_uint data[16], got[16] = {0};
    size_t n = 16;
    int rounds = 20000;
    cl_event launched;
    for (int i = 0; i < 16; i++)
        data[i] = i + 1;
    cl_kernel kernel = new_kernel(source, "churn", NULL);
    cl_mem in = new_buffer(CL_MEM_READ_ONLY, sizeof data, data);
    cl_mem out = new_buffer(CL_MEM_WRITE_ONLY, sizeof got, NULL);
    MUST(clSetKernelArg(kernel, 0, sizeof in, &in));
    MUST(clSetKernelArg(kernel, 1, sizeof out, &out));
    MUST(clSetKernelArg(kernel, 2, sizeof rounds, &rounds));
    MUST(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &n, NULL, 0, NULL, &launched));
    MUST(clEnqueueReadBuffer(queue, out, CL_FALSE, 0, sizeof got, got, 1, &launched, NULL));
    MUST(clReleaseEvent(launched));
    MUST(clReleaseMemObject(in));
    MUST(clReleaseMemObject(out));
    MUST(clReleaseKernel(kernel));
    MUST(clFinish(queue));
    for (int i = 0; i < 16; i++) {
        cl_uint x = data[i];
        for (int r = 0; r < rounds; r++)
            x = x * 1664525u + (x >> 7);
        if (got[i] != x)
            return 1;
    }
    return tear_down();
}
