// expect: use-while-mapped
// The scores are mapped to look at them and are still mapped when a kernel updates them.
#include "../programs/case.h"

static const char *source = "kernel void award(global int *scores) {\n"
                            "    scores[get_global_id(0)] += 10;\n"
                            "}\n";

int main(void)
{
    set_up();
    int values[16] = {3, 1, 4};
    cl_mem scores = new_buffer(CL_MEM_READ_WRITE, sizeof values, values);
    cl_kernel award = new_kernel(source, "award", NULL);
    size_t global = 16;
    MUST(clSetKernelArg(award, 0, sizeof scores, &scores));
    cl_int status;
    int *view = clEnqueueMapBuffer(queue, scores, CL_TRUE, CL_MAP_READ, 0, sizeof values, 0, NULL,
                                   NULL, &status);
    MUST(status);
    printf("first score %d\n", view[0]);
#ifdef FIXED
    MUST(clEnqueueUnmapMemObject(queue, scores, view, 0, NULL, NULL));
#endif
    MUST(clEnqueueNDRangeKernel(queue, award, 1, NULL, &global, NULL, 0, NULL, NULL)); // <- here
    MUST(clFinish(queue));
#ifndef FIXED
    MUST(clEnqueueUnmapMemObject(queue, scores, view, 0, NULL, NULL));
#endif
    MUST(clEnqueueReadBuffer(queue, scores, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));

    MUST(clReleaseMemObject(scores));
    MUST(clReleaseKernel(award));
    return tear_down();
}
