// Launches a kernel that prints, three times; then makes a call that fails, in a second thread.
#include "case.h"

#include <pthread.h>

static void *make_nothing(void *unused)
{
    clGetDeviceInfo(device, 0, 0, NULL, NULL);
    clCreateBuffer(context, 0, 0, NULL, NULL); // refused
    return unused;
}

int main(void)
{
    set_up();
    cl_kernel greet =
        new_kernel("kernel void greet(int turn) { printf(\"hello %d\\n\", turn); }", "greet", "");
    size_t one = 1;
    for (int turn = 1; turn <= 3; turn++) {
        MUST(clSetKernelArg(greet, 0, sizeof turn, &turn));
        MUST(clEnqueueNDRangeKernel(queue, greet, 1, NULL, &one, NULL, 0, NULL, NULL));
        MUST(clFinish(queue));
    }
    pthread_t thread;
    pthread_create(&thread, NULL, make_nothing, NULL);
    pthread_join(thread, NULL);
    MUST(clReleaseKernel(greet));
    return tear_down();
}
