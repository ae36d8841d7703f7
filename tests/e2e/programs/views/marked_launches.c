// OpenCL launches between marks. With an argument, so many threads make them.
#include "../case.h"

#include "include/ldchecker.h"
#include <pthread.h>

static cl_kernel kernel;

static void *launch_thrice(void *unused)
{
    for (int i = 0; i < 3; i++)
        MUST(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){16}, NULL, 0, NULL, NULL));
    return unused;
}

int main(int argc, char **argv)
{
    int host[16] = {0}, threads = argc > 1 ? atoi(argv[1]) : 0;
    set_up();
    cl_mem spare = new_buffer(0, sizeof host, NULL), used = new_buffer(0, sizeof host, NULL);
    kernel = new_kernel("kernel void bump(global int *a) { a[get_global_id(0)]++; }", "bump", "");
    cl_event written;
    MUST(clEnqueueWriteBuffer(queue, used, CL_FALSE, 0, sizeof host, host, 0, NULL, &written));
    for (int i = 0; i < 2; i++) // only --timing records the second
        MUST(clSetKernelArg(kernel, 0, sizeof used, &used));
    ldchecker_mark("ready");
    launch_thrice(NULL);
    for (pthread_t thread; threads > 0; threads--) {
        pthread_create(&thread, NULL, launch_thrice, NULL);
        pthread_join(thread, NULL);
    }
    MUST(clEnqueueReadBuffer(queue, used, CL_TRUE, 0, sizeof host, host, 1, &written, NULL));
    ldchecker_mark("done");
    MUST(clReleaseEvent(written));
    MUST(clReleaseKernel(kernel));
    MUST(clReleaseMemObject(used));
    MUST(clReleaseMemObject(spare));
    return tear_down();
}
