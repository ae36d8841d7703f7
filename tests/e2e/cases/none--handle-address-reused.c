// expect: none
// Each round makes new objects, often at freed addresses; tempts keeping old flags, sizes or
// released state.
#include "../programs/case.h"

static const char *source = "kernel void copy(global const int *in, global int *out) {\n"
                            "    out[get_global_id(0)] = in[get_global_id(0)] + 1;\n"
                            "}\n";

int main(void)
{
    set_up();
    int data[64], got[64];
    cl_kernel kernel = new_kernel(source, "copy", NULL);
    for (int round = 0; round < 60; round++) {
        size_t n = round % 3 ? 64 : 2, bytes = n * sizeof(int);
        for (size_t i = 0; i < n; i++)
            data[i] = round * 100 + i;
        cl_mem in, out;
        cl_event done;
        if (round & 1) {
            in = new_buffer(CL_MEM_READ_ONLY, bytes, data);
            out = new_buffer(CL_MEM_WRITE_ONLY, bytes, NULL);
        } else {
            out = new_buffer(CL_MEM_WRITE_ONLY, bytes, NULL);
            in = new_buffer(CL_MEM_READ_ONLY, bytes, data);
        }
        MUST(clSetKernelArg(kernel, 0, sizeof in, &in));
        MUST(clSetKernelArg(kernel, 1, sizeof out, &out));
        MUST(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &n, NULL, 0, NULL, &done));
        MUST(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, bytes, got, 1, &done, NULL));
        MUST(clFinish(queue));
        for (size_t i = 0; i < n; i++)
            if (got[i] != data[i] + 1)
                return 1;
        MUST(clReleaseEvent(done));
        MUST(clReleaseMemObject(in));
        MUST(clReleaseMemObject(out));
    }
    MUST(clReleaseKernel(kernel));
    return tear_down();
}
