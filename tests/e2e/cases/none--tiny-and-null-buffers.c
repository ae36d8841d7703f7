// expect: none
// Buffers of 1 and 3 bytes and both forms of NULL argument are legal; tempts a 32-byte sample and
// arg-unset.
#include "../programs/case.h"

static const char *source =
    "kernel void total(global const uchar *in, global const uchar *bias, global uchar *log,\n"
    "                  global uchar *out) {\n"
    "    uchar sum = in[0] + in[1] + in[2];\n"
    "    if (bias) sum += bias[100];\n"
    "    if (log != 0) log[100] = sum;\n"
    "    *out = sum;\n"
    "}\n";

int main(void)
{
    set_up();
    unsigned char data[3] = {10, 20, 30}, got = 0;
    size_t one = 1;
    cl_kernel kernel = new_kernel(source, "total", NULL);
    cl_mem in = new_buffer(CL_MEM_READ_ONLY, sizeof data, data);
    cl_mem out = new_buffer(CL_MEM_WRITE_ONLY, 1, NULL), none = NULL;
    MUST(clSetKernelArg(kernel, 0, sizeof in, &in));
    MUST(clSetKernelArg(kernel, 1, sizeof(cl_mem), NULL));
    MUST(clSetKernelArg(kernel, 2, sizeof none, &none));
    MUST(clSetKernelArg(kernel, 3, sizeof out, &out));
    MUST(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL));
    MUST(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, 1, &got, 0, NULL, NULL));
    if (got != 60)
        return 1;
    MUST(clReleaseKernel(kernel));
    MUST(clReleaseMemObject(in));
    MUST(clReleaseMemObject(out));
    return tear_down();
}
