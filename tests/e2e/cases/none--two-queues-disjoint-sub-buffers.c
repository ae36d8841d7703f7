// expect: none
// Two unordered queues write disjoint sub-buffers and only read a shared input; tempts race on the
// parent.
#include "../programs/case.h"

static const char *source = "kernel void offset(global const int *in, global int *out, int by) {\n"
                            "    out[get_global_id(0)] = in[get_global_id(0)] + by;\n"
                            "}\n";

int main(void)
{
    set_up();
    static int data[1024], got[2048];
    size_t n = 1024;
    cl_int status;
    for (int i = 0; i < 1024; i++)
        data[i] = i;
    cl_command_queue queues[2] = {new_queue(0), new_queue(0)};
    cl_kernel kernel = new_kernel(source, "offset", NULL);
    cl_mem in = new_buffer(CL_MEM_READ_ONLY, sizeof data, data);
    cl_mem whole = new_buffer(CL_MEM_READ_WRITE, sizeof got, NULL), parts[2];
    MUST(clSetKernelArg(kernel, 0, sizeof in, &in));
    for (int p = 0; p < 2; p++) {
        cl_buffer_region region = {p * sizeof data, sizeof data};
        parts[p] = clCreateSubBuffer(whole, CL_MEM_WRITE_ONLY, CL_BUFFER_CREATE_TYPE_REGION,
                                     &region, &status);
        MUST(status);
        int by = p * 1024;
        MUST(clSetKernelArg(kernel, 1, sizeof parts[p], &parts[p]));
        MUST(clSetKernelArg(kernel, 2, sizeof by, &by));
        MUST(clEnqueueNDRangeKernel(queues[p], kernel, 1, NULL, &n, NULL, 0, NULL, NULL));
        MUST(clFlush(queues[p]));
    }
    for (int p = 0; p < 2; p++)
        MUST(clFinish(queues[p]));
    MUST(clEnqueueReadBuffer(queue, whole, CL_TRUE, 0, sizeof got, got, 0, NULL, NULL));
    for (int i = 0; i < 2048; i++)
        if (got[i] != i)
            return 1;
    MUST(clReleaseKernel(kernel));
    for (int p = 0; p < 2; p++) {
        MUST(clReleaseMemObject(parts[p]));
        MUST(clReleaseCommandQueue(queues[p]));
    }
    MUST(clReleaseMemObject(whole));
    MUST(clReleaseMemObject(in));
    return tear_down();
}
