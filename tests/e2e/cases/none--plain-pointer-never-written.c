// expect: none
// The READ_ONLY input is only loaded; tempts with no const, a moved pointer, a shadowing name and
// dead text.
#include "../programs/case.h"

static const char *source = "void move(global int *to, global int *from) { *to = *from; }\n"
                            "kernel void shift(global int *in, global int *out) {\n"
                            "    size_t i = get_global_id(0);\n"
                            "    in += i;\n"
                            "    // in[0] = 0;\n"
                            "#ifdef CLEAR_INPUT\n"
                            "    *in = 0;\n"
                            "#endif\n"
                            "    global int *p = in;\n"
                            "    int first = *p;\n"
                            "    p = out + 2 * i;\n"
                            "    { int in[1]; in[0] = first + 1; *p = in[0]; }\n"
                            "    move(p + 1, in);\n"
                            "}\n";

int main(void)
{
    set_up();
    int data[16], got[32];
    size_t n = 16;
    for (int i = 0; i < 16; i++)
        data[i] = 5 * i;
    cl_kernel kernel = new_kernel(source, "shift", NULL);
    cl_mem in = new_buffer(CL_MEM_READ_ONLY, sizeof data, data);
    cl_mem out = new_buffer(CL_MEM_WRITE_ONLY, sizeof got, NULL);
    MUST(clSetKernelArg(kernel, 0, sizeof in, &in));
    MUST(clSetKernelArg(kernel, 1, sizeof out, &out));
    MUST(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &n, NULL, 0, NULL, NULL));
    MUST(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof got, got, 0, NULL, NULL));
    for (int i = 0; i < 16; i++)
        if (got[2 * i] != data[i] + 1 || got[2 * i + 1] != data[i])
            return 1;
    MUST(clReleaseKernel(kernel));
    MUST(clReleaseMemObject(in));
    MUST(clReleaseMemObject(out));
    return tear_down();
}
