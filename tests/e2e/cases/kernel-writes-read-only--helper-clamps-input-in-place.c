// expect: kernel-writes-read-only
// A helper function tidies the input where it lies, although the input is read-only.
#include "../programs/case.h"

static const char *source = "float limited(global float *p, float top) {\n"
                            "    if (*p > top)\n"
                            "        *p = top;\n"
                            "    return *p;\n"
                            "}\n"
                            "kernel void halve(global float *samples, global float *out) {\n"
                            "    size_t i = get_global_id(0);\n"
                            "    out[i] = 0.5f * limited(samples + i, 10.0f);\n"
                            "}\n";

int main(void)
{
    set_up();
    float values[16], result[16];
    for (int i = 0; i < 16; i++)
        values[i] = i;
#ifdef FIXED
    cl_mem_flags sample_flags = CL_MEM_READ_WRITE;
#else
    cl_mem_flags sample_flags = CL_MEM_READ_ONLY;
#endif
    cl_mem samples = new_buffer(sample_flags, sizeof values, values);
    cl_mem out = new_buffer(CL_MEM_WRITE_ONLY, sizeof result, NULL);
    cl_kernel halve = new_kernel(source, "halve", NULL);
    size_t global = 16;
    MUST(clSetKernelArg(halve, 0, sizeof samples, &samples));
    MUST(clSetKernelArg(halve, 1, sizeof out, &out));
    MUST(clEnqueueNDRangeKernel(queue, halve, 1, NULL, &global, NULL, 0, NULL, NULL)); // <- here
    MUST(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof result, result, 0, NULL, NULL));

    MUST(clReleaseMemObject(samples));
    MUST(clReleaseMemObject(out));
    MUST(clReleaseKernel(halve));
    return tear_down();
}
