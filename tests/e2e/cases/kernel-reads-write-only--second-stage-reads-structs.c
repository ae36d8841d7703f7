// expect: kernel-reads-write-only
// The first stage's write-only output, an array of structs, became the input of a second stage.
#include "../programs/case.h"

static const char *source = "typedef struct { int low, high; } span;\n"
                            "kernel void make(global span *spans) {\n"
                            "    int i = get_global_id(0);\n"
                            "    spans[i].low = i;\n"
                            "    spans[i].high = 3 * i;\n"
                            "}\n"
                            "kernel void measure(global const span *spans, global int *widths) {\n"
                            "    size_t i = get_global_id(0);\n"
                            "    widths[i] = spans[i].high - spans[i].low;\n"
                            "}\n";

int main(void)
{
    set_up();
    int result[16];
#ifdef FIXED
    cl_mem_flags span_flags = CL_MEM_READ_WRITE;
#else
    cl_mem_flags span_flags = CL_MEM_WRITE_ONLY;
#endif
    cl_mem spans = new_buffer(span_flags, 16 * 2 * sizeof(cl_int), NULL);
    cl_mem widths = new_buffer(CL_MEM_WRITE_ONLY, sizeof result, NULL);
    cl_kernel make = new_kernel(source, "make", NULL);
    cl_kernel measure = new_kernel(source, "measure", NULL);
    size_t global = 16;
    MUST(clSetKernelArg(make, 0, sizeof spans, &spans));
    MUST(clEnqueueNDRangeKernel(queue, make, 1, NULL, &global, NULL, 0, NULL, NULL));
    MUST(clSetKernelArg(measure, 0, sizeof spans, &spans));
    MUST(clSetKernelArg(measure, 1, sizeof widths, &widths));
    MUST(clEnqueueNDRangeKernel(queue, measure, 1, NULL, &global, NULL, 0, NULL, NULL)); // <- here
    MUST(clEnqueueReadBuffer(queue, widths, CL_TRUE, 0, sizeof result, result, 0, NULL, NULL));

    MUST(clReleaseMemObject(spans));
    MUST(clReleaseMemObject(widths));
    MUST(clReleaseKernel(make));
    MUST(clReleaseKernel(measure));
    return tear_down();
}
