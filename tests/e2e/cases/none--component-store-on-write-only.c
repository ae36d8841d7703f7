// expect: none
// The source only stores vector components; tempts analysis of compiled code, which loads the whole
// vector first.
#include "../programs/case.h"

static const char *source = "kernel void mark(global float4 *out) {\n"
                            "    size_t i = get_global_id(0);\n"
                            "    out[i].x = 1.0f;\n"
                            "    out[i].y = (float)i;\n"
                            "    out[i].zw = (float2)(3.0f, (float)sizeof(out[i]));\n"
                            "}\n";

int main(void)
{
    set_up();
    float got[8][4];
    size_t n = 8;
    cl_kernel kernel = new_kernel(source, "mark", NULL);
    cl_mem out = new_buffer(CL_MEM_WRITE_ONLY, sizeof got, NULL);
    MUST(clSetKernelArg(kernel, 0, sizeof out, &out));
    MUST(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &n, NULL, 0, NULL, NULL));
    MUST(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof got, got, 0, NULL, NULL));
    for (int i = 0; i < 8; i++)
        if (got[i][0] != 1 || got[i][1] != i || got[i][2] != 3 || got[i][3] != 16)
            return 1;
    MUST(clReleaseKernel(kernel));
    MUST(clReleaseMemObject(out));
    return tear_down();
}
