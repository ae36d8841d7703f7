// expect: kernel-writes-read-only
// The first generation is created read-only, but the two buffers trade places after each step.
#include "../programs/case.h"

static const char *source = "kernel void advance(global const int *from, global int *to) {\n"
                            "    size_t i = get_global_id(0);\n"
                            "    to[i] = from[i] + from[(i + 1) % get_global_size(0)];\n"
                            "}\n";

int main(void)
{
    set_up();
    int cells[16] = {1, 2, 3};
#ifdef FIXED
    cl_mem_flags first_flags = CL_MEM_READ_WRITE;
#else
    cl_mem_flags first_flags = CL_MEM_READ_ONLY;
#endif
    cl_mem current = new_buffer(first_flags, sizeof cells, cells);
    cl_mem next = new_buffer(CL_MEM_READ_WRITE, sizeof cells, NULL);
    cl_kernel advance = new_kernel(source, "advance", NULL);
    size_t global = 16;
    for (int step = 0; step < 2; step++) {
        MUST(clSetKernelArg(advance, 0, sizeof current, &current));
        MUST(clSetKernelArg(advance, 1, sizeof next, &next));
        MUST(clEnqueueNDRangeKernel(queue, advance, 1, NULL, &global, NULL, 0, NULL,
                                    NULL)); // <- here
        cl_mem spare = current;
        current = next;
        next = spare;
    }
    MUST(clEnqueueReadBuffer(queue, current, CL_TRUE, 0, sizeof cells, cells, 0, NULL, NULL));

    MUST(clReleaseMemObject(current));
    MUST(clReleaseMemObject(next));
    MUST(clReleaseKernel(advance));
    return tear_down();
}
