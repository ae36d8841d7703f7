// expect: race
// The upload has a queue of its own, and the launch that needs it does not wait for its event.
#include "../programs/case.h"

static const char *source = "kernel void square(global const int *in, global int *out) {\n"
                            "    size_t i = get_global_id(0);\n"
                            "    out[i] = in[i] * in[i];\n"
                            "}\n";

int main(void)
{
    set_up();
    int zeros[16] = {0}, values[16] = {1, 2, 3, 4}, result[16];
    cl_command_queue uploads = new_queue(0);
    cl_mem in = new_buffer(CL_MEM_READ_ONLY, sizeof zeros, zeros);
    cl_mem out = new_buffer(CL_MEM_WRITE_ONLY, sizeof result, NULL);
    cl_kernel square = new_kernel(source, "square", NULL);
    size_t global = 16;
    MUST(clSetKernelArg(square, 0, sizeof in, &in));
    MUST(clSetKernelArg(square, 1, sizeof out, &out));
    cl_event sent;
    MUST(clEnqueueWriteBuffer(uploads, in, CL_FALSE, 0, sizeof values, values, 0, NULL, &sent));
    MUST(clFlush(uploads));
#ifdef FIXED
    cl_uint waits = 1;
#else
    cl_uint waits = 0;
#endif
    MUST(clEnqueueNDRangeKernel(queue, square, 1, NULL, &global, NULL, waits, waits ? &sent : NULL,
                                NULL)); // <- here
    MUST(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof result, result, 0, NULL, NULL));
    MUST(clFinish(uploads));

    MUST(clReleaseEvent(sent));
    MUST(clReleaseMemObject(in));
    MUST(clReleaseMemObject(out));
    MUST(clReleaseKernel(square));
    MUST(clReleaseCommandQueue(uploads));
    return tear_down();
}
