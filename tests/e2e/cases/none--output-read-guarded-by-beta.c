// expect: none
// With beta = 0 the unwritten WRITE_ONLY output is never loaded; tempts analysis that ignores
// scalar values.
#include "../programs/case.h"

static const char *source =
    "kernel void axpby(float alpha, global const float *x, float beta, global float *y) {\n"
    "    size_t i = get_global_id(0);\n"
    "    float sum = alpha * x[i];\n"
    "    if (beta != 0.0f) sum += beta * y[i];\n"
    "    y[i] = sum;\n"
    "}\n";

int main(void)
{
    set_up();
    float data[16], got[16], alpha = 2;
    size_t n = 16;
    for (int i = 0; i < 16; i++)
        data[i] = i;
    cl_kernel kernel = new_kernel(source, "axpby", NULL);
    cl_mem x = new_buffer(CL_MEM_READ_ONLY, sizeof data, data);
    MUST(clSetKernelArg(kernel, 0, sizeof alpha, &alpha));
    MUST(clSetKernelArg(kernel, 1, sizeof x, &x));
    // The middle launch does load its output, from a buffer that allows it.
    const float betas[3] = {0.0f, 3.0f, -0.0f};
    for (int round = 0; round < 3; round++) {
        float beta = betas[round];
        cl_mem y = beta != 0 ? new_buffer(CL_MEM_READ_WRITE, sizeof data, data)
                             : new_buffer(CL_MEM_WRITE_ONLY, sizeof data, NULL);
        MUST(clSetKernelArg(kernel, 2, sizeof beta, &beta));
        MUST(clSetKernelArg(kernel, 3, sizeof y, &y));
        MUST(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &n, NULL, 0, NULL, NULL));
        MUST(clEnqueueReadBuffer(queue, y, CL_TRUE, 0, sizeof got, got, 0, NULL, NULL));
        for (int i = 0; i < 16; i++)
            if (got[i] != (alpha + beta) * data[i])
                return 1;
        MUST(clReleaseMemObject(y));
    }
    MUST(clReleaseKernel(kernel));
    MUST(clReleaseMemObject(x));
    return tear_down();
}
