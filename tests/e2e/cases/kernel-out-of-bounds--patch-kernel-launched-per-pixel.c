// expect: kernel-out-of-bounds
// A work-item writes two rows of two pixels, and there is one for every pixel.
#include "../programs/case.h"

static const char *source =
    "kernel void paint(global uchar *frame, int step, int rows, int columns) {\n"
#ifdef FIXED
    "    int x = 2 * get_global_id(0), y = 2 * get_global_id(1);\n"
#else
    "    int x = get_global_id(0), y = get_global_id(1);\n"
#endif
    "    if (x < columns && y < rows) {\n"
    "        global uchar *upper = frame + mad24(y, step, x), *lower = upper + step;\n"
    "        upper[0] = upper[1] = lower[0] = lower[1] = 128;\n"
    "    }\n"
    "}\n";

int main(void)
{
    set_up();
    static cl_uchar pixels[10][6];
    cl_int rows = 10, columns = 6;
    cl_mem frame = new_buffer(CL_MEM_WRITE_ONLY, sizeof pixels, NULL);
    cl_kernel kernel = new_kernel(source, "paint", NULL);
    size_t global[2] = {columns, rows};
    MUST(clSetKernelArg(kernel, 0, sizeof frame, &frame));
    MUST(clSetKernelArg(kernel, 1, sizeof columns, &columns));
    MUST(clSetKernelArg(kernel, 2, sizeof rows, &rows));
    MUST(clSetKernelArg(kernel, 3, sizeof columns, &columns));
    MUST(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, global, NULL, 0, NULL, NULL)); // <- here
    MUST(clEnqueueReadBuffer(queue, frame, CL_TRUE, 0, sizeof pixels, pixels, 0, NULL, NULL));

    MUST(clReleaseMemObject(frame));
    MUST(clReleaseKernel(kernel));
    return tear_down();
}
