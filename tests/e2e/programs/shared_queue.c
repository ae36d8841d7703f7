// Three threads on one queue. Each launches, reads without blocking, and waits for its events.
#include "case.h"

#include <pthread.h>

enum { THREADS = 3, ROUNDS = 200 };

static void CL_CALLBACK on_complete(cl_event event, cl_int status, void *unused)
{
    (void)event, (void)status, (void)unused;
}

static void *work(void *kernel)
{
    int value = 0;
    const size_t one = 1;
    cl_mem memory = new_buffer(CL_MEM_READ_WRITE, sizeof value, &value);
    MUST(clSetKernelArg(kernel, 0, sizeof memory, &memory));
    for (int round = 1; round <= ROUNDS; round++) {
        MUST(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL));
        if (round % 10)
            continue;
        cl_event read;
        MUST(clEnqueueReadBuffer(queue, memory, CL_FALSE, 0, sizeof value, &value, 0, NULL, &read));
        MUST(clSetEventCallback(read, CL_COMPLETE, on_complete, NULL));
        MUST(clWaitForEvents(1, &read));
        MUST(clReleaseEvent(read));
        MUST(value != round);
    }
    MUST(clReleaseMemObject(memory));
    MUST(clReleaseKernel(kernel));
    return NULL;
}

int main(void)
{
    set_up();
    cl_kernel kernels[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        kernels[i] = new_kernel("kernel void bump(global int *v) { *v += 1; }", "bump", "");
    for (int i = 0; i < THREADS; i++)
        MUST(pthread_create(&threads[i], NULL, work, kernels[i]));
    for (int i = 0; i < THREADS; i++)
        MUST(pthread_join(threads[i], NULL));
    return tear_down();
}
