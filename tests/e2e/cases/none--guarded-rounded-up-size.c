// expect: none
// Every index is guarded by a return, a clamp, a ternary or a loop bound; tempts comparing global
// size with length.
#include "../programs/case.h"

static const char *source = "kernel void blur(global const int *in, global int *out, int n) {\n"
                            "    int i = get_global_id(0);\n"
                            "    int right = in[min(i + 1, n - 1)];\n"
                            "    if (i >= n) return;\n"
                            "    int left = i > 0 ? in[i - 1] : 0;\n"
                            "    int rest = 0;\n"
                            "    for (int j = i; j < n; j += get_global_size(0)) rest += in[j];\n"
                            "    if (i + 2 < n && in[i + 2] < 0) rest = 0;\n"
                            "    out[n - 1 - i] = left + rest + right;\n"
                            "}\n";

int main(void)
{
    set_up();
    int data[37], got[37], n = 37;
    size_t local = 16, global = 48;
    for (int i = 0; i < n; i++)
        data[i] = i * i;
    cl_kernel kernel = new_kernel(source, "blur", NULL);
    cl_mem in = new_buffer(CL_MEM_READ_ONLY, sizeof data, data);
    cl_mem out = new_buffer(CL_MEM_WRITE_ONLY, sizeof got, NULL);
    MUST(clSetKernelArg(kernel, 0, sizeof in, &in));
    MUST(clSetKernelArg(kernel, 1, sizeof out, &out));
    MUST(clSetKernelArg(kernel, 2, sizeof n, &n));
    MUST(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL));
    MUST(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof got, got, 0, NULL, NULL));
    for (int i = 0; i < n; i++)
        if (got[n - 1 - i] != (i ? data[i - 1] : 0) + data[i] + data[i + 1 < n ? i + 1 : i])
            return 1;
    MUST(clReleaseKernel(kernel));
    MUST(clReleaseMemObject(in));
    MUST(clReleaseMemObject(out));
    return tear_down();
}
