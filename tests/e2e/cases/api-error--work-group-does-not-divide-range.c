// expect: api-error
// The work-group size does not divide the global size.
#include "../programs/case.h"

static const char *source = "kernel void bump(global int *data) {\n"
                            "    data[get_global_id(0)] += 1;\n"
                            "}\n";

int main(void)
{
    set_up();
    int values[30] = {0};
    cl_mem data = new_buffer(CL_MEM_READ_WRITE, sizeof values, values);
    cl_kernel bump = new_kernel(source, "bump", "-cl-std=CL1.2");
#ifdef FIXED
    size_t local = 10;
#else
    size_t local = 8;
#endif
    size_t global = 30;
    MUST(clSetKernelArg(bump, 0, sizeof data, &data));
    clEnqueueNDRangeKernel(queue, bump, 1, NULL, &global, &local, 0, NULL, NULL); // <- here
    MUST(clEnqueueReadBuffer(queue, data, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));

    MUST(clReleaseMemObject(data));
    MUST(clReleaseKernel(bump));
    return tear_down();
}
