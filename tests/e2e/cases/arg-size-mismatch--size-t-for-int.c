// expect: arg-size-mismatch
// The count for the second pass is held in a size_t, while the kernel's parameter is an int.
#include "../programs/case.h"

static const char *source = "kernel void bump(global int *data, int count) {\n"
                            "    int i = get_global_id(0);\n"
                            "    if (i < count)\n"
                            "        data[i] += 1;\n"
                            "}\n";

int main(void)
{
    set_up();
    int values[16] = {0};
    cl_mem data = new_buffer(CL_MEM_READ_WRITE, sizeof values, values);
    cl_kernel bump = new_kernel(source, "bump", NULL);
    cl_int all = 16;
    size_t global = 16;
    MUST(clSetKernelArg(bump, 0, sizeof data, &data));
    MUST(clSetKernelArg(bump, 1, sizeof all, &all));
    MUST(clEnqueueNDRangeKernel(queue, bump, 1, NULL, &global, NULL, 0, NULL, NULL));
#ifdef FIXED
    cl_int some = 8;
#else
    size_t some = 8;
#endif
    clSetKernelArg(bump, 1, sizeof some, &some); // <- here
    MUST(clEnqueueNDRangeKernel(queue, bump, 1, NULL, &global, NULL, 0, NULL, NULL));
    MUST(clEnqueueReadBuffer(queue, data, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));

    MUST(clReleaseMemObject(data));
    MUST(clReleaseKernel(bump));
    return tear_down();
}
