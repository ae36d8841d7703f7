// expect: none
// The gate opens after 300 launches are queued and the input is written; tempts a sampler that
// blocks or runs out of slots.
#include "../programs/case.h"

static const char *source = "kernel void add(global const int *step, global int *total) {\n"
                            "    total[get_global_id(0)] += step[get_global_id(0)];\n"
                            "}\n";

int main(void)
{
    set_up();
    int data[16], got[16] = {0};
    size_t n = 16;
    cl_int status;
    for (int i = 0; i < 16; i++)
        data[i] = i + 1;
    cl_command_queue loader = new_queue(0);
    cl_kernel kernel = new_kernel(source, "add", NULL);
    cl_mem step = new_buffer(CL_MEM_READ_ONLY, sizeof data, NULL);
    cl_mem total = new_buffer(CL_MEM_READ_WRITE, sizeof got, got);
    cl_event gate = clCreateUserEvent(context, &status);
    MUST(status);
    MUST(clSetKernelArg(kernel, 0, sizeof step, &step));
    MUST(clSetKernelArg(kernel, 1, sizeof total, &total));
    MUST(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &n, NULL, 1, &gate, NULL));
    for (int i = 1; i < 300; i++)
        MUST(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &n, NULL, 0, NULL, NULL));
    // Enqueued after the launches, but complete before any of them may start.
    MUST(clEnqueueWriteBuffer(loader, step, CL_TRUE, 0, sizeof data, data, 0, NULL, NULL));
    MUST(clFinish(loader));
    MUST(clSetUserEventStatus(gate, CL_COMPLETE));
    MUST(clEnqueueReadBuffer(queue, total, CL_TRUE, 0, sizeof got, got, 0, NULL, NULL));
    for (int i = 0; i < 16; i++)
        if (got[i] != 300 * data[i])
            return 1;
    MUST(clReleaseEvent(gate));
    MUST(clReleaseKernel(kernel));
    MUST(clReleaseMemObject(step));
    MUST(clReleaseMemObject(total));
    MUST(clReleaseCommandQueue(loader));
    return tear_down();
}
