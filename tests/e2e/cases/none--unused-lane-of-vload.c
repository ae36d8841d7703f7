// expect: none
// The fourth lane of the last load lies inside the buffer, is unwritten, and is never used.
#include "../programs/case.h"

static const char *source = "kernel void grey(global const uchar *rgb, global uchar *out) {\n"
                            "    size_t i = get_global_id(0);\n"
                            "    uchar4 p = vload4(0, rgb + 3 * i);\n"
                            "    out[i] = (p.x + p.y + p.z) / 3;\n"
                            "}\n";

int main(void)
{
    set_up();
    unsigned char pixels[3 * 8] = {0};
    cl_mem rgb = new_buffer(CL_MEM_READ_ONLY, 64, NULL),
           out = new_buffer(CL_MEM_WRITE_ONLY, 8, NULL);
    MUST(clEnqueueWriteBuffer(queue, rgb, CL_TRUE, 0, sizeof pixels, pixels, 0, NULL, NULL));
    cl_kernel grey = new_kernel(source, "grey", NULL);
    MUST(clSetKernelArg(grey, 0, sizeof rgb, &rgb));
    MUST(clSetKernelArg(grey, 1, sizeof out, &out));
    MUST(clEnqueueNDRangeKernel(queue, grey, 1, NULL, &(size_t){8}, NULL, 0, NULL, NULL));
    MUST(clFinish(queue));
    MUST(clReleaseMemObject(rgb));
    MUST(clReleaseMemObject(out));
    MUST(clReleaseKernel(grey));
    return tear_down();
}
