// expect: none
// One launch passes on a NaN it was given, the other stores ints with NaN bit patterns; tempts
// nan-produced.
#include "../programs/case.h"
#include <math.h>

static const char *scale_source =
    "kernel void scale(global float *v) { v[get_global_id(0)] *= 2.0f; }\n";
static const char *bits_source = "typedef int real;\n"
                                 "kernel void bits(global real *v) { v[get_global_id(0)] = "
                                 "get_global_id(0) & 1 ? -1 : 0x7f800000; }\n";

int main(void)
{
    set_up();
    float data[8] = {1, NAN, 3, INFINITY, 5, 6, 7, 8}, got[8];
    int words[8] = {0};
    size_t n = 8;
    cl_kernel scale = new_kernel(scale_source, "scale", NULL);
    cl_kernel bits = new_kernel(bits_source, "bits", NULL);
    cl_mem floats = new_buffer(CL_MEM_READ_WRITE, sizeof data, data);
    cl_mem ints = new_buffer(CL_MEM_READ_WRITE, sizeof words, words);
    MUST(clSetKernelArg(scale, 0, sizeof floats, &floats));
    MUST(clSetKernelArg(bits, 0, sizeof ints, &ints));
    MUST(clEnqueueNDRangeKernel(queue, scale, 1, NULL, &n, NULL, 0, NULL, NULL));
    MUST(clEnqueueNDRangeKernel(queue, bits, 1, NULL, &n, NULL, 0, NULL, NULL));
    MUST(clEnqueueReadBuffer(queue, floats, CL_TRUE, 0, sizeof got, got, 0, NULL, NULL));
    MUST(clEnqueueReadBuffer(queue, ints, CL_TRUE, 0, sizeof words, words, 0, NULL, NULL));
    for (int i = 0; i < 8; i++) {
        if (i == 1 ? !isnan(got[i]) : got[i] != 2 * data[i])
            return 1;
        if (words[i] != (i & 1 ? -1 : 0x7f800000))
            return 1;
    }
    MUST(clReleaseKernel(scale));
    MUST(clReleaseKernel(bits));
    MUST(clReleaseMemObject(floats));
    MUST(clReleaseMemObject(ints));
    return tear_down();
}
