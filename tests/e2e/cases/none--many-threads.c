// expect: none
// Six threads own their queues, kernels and outputs and share one input; tempts unlocked tables and
// mixed-up calls.
#include "../programs/case.h"
#include <pthread.h>

static const char *source = "kernel void add(global const int *in, global int *out, int by) {\n"
                            "    out[get_global_id(0)] = in[get_global_id(0)] + by;\n"
                            "}\n";
static cl_mem in;

static void *work(void *argument)
{
    cl_kernel kernel = argument;
    cl_command_queue own = new_queue(0);
    size_t n = 16;
    int got[16];
    for (int round = 0; round < 40; round++) {
        MUST(clRetainMemObject(in));
        cl_mem out = new_buffer(CL_MEM_WRITE_ONLY, sizeof got, NULL);
        MUST(clSetKernelArg(kernel, 0, sizeof in, &in));
        MUST(clSetKernelArg(kernel, 1, sizeof out, &out));
        MUST(clSetKernelArg(kernel, 2, sizeof round, &round));
        MUST(clEnqueueNDRangeKernel(own, kernel, 1, NULL, &n, NULL, 0, NULL, NULL));
        MUST(clEnqueueReadBuffer(own, out, CL_TRUE, 0, sizeof got, got, 0, NULL, NULL));
        for (int i = 0; i < 16; i++)
            if (got[i] != i + round)
                exit(1);
        MUST(clReleaseMemObject(out));
        MUST(clReleaseMemObject(in));
    }
    MUST(clReleaseKernel(kernel));
    MUST(clReleaseCommandQueue(own));
    return NULL;
}

int main(void)
{
    set_up();
    int data[16];
    pthread_t threads[6];
    cl_kernel kernels[6];
    for (int i = 0; i < 16; i++)
        data[i] = i;
    in = new_buffer(CL_MEM_READ_ONLY, sizeof data, data);
    for (int t = 0; t < 6; t++)
        kernels[t] = new_kernel(source, "add", NULL);
    for (int t = 0; t < 6; t++)
        if (pthread_create(&threads[t], NULL, work, kernels[t]))
            return 1;
    for (int t = 0; t < 6; t++)
        pthread_join(threads[t], NULL);
    MUST(clReleaseMemObject(in));
    return tear_down();
}
