// expect: arg-unset
// The kernel gained a third parameter, and the host code still sets two.
#include "../programs/case.h"

static const char *source = "kernel void affine(global float *data, float gain, float bias) {\n"
                            "    size_t i = get_global_id(0);\n"
                            "    data[i] = gain * data[i] + bias;\n"
                            "}\n";

int main(void)
{
    set_up();
    float values[16] = {1, 2, 3};
    cl_mem data = new_buffer(CL_MEM_READ_WRITE, sizeof values, values);
    cl_kernel affine = new_kernel(source, "affine", NULL);
    cl_float gain = 2;
    size_t global = 16;
    MUST(clSetKernelArg(affine, 0, sizeof data, &data));
    MUST(clSetKernelArg(affine, 1, sizeof gain, &gain));
#ifdef FIXED
    cl_float bias = 1;
    MUST(clSetKernelArg(affine, 2, sizeof bias, &bias));
#endif
    clEnqueueNDRangeKernel(queue, affine, 1, NULL, &global, NULL, 0, NULL, NULL); // <- here
    MUST(clEnqueueReadBuffer(queue, data, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));

    MUST(clReleaseMemObject(data));
    MUST(clReleaseKernel(affine));
    return tear_down();
}
