// A library that says it is the file NAME. It launches at line 100, and its last call, at 200,
// fails.
#include "../case.h"

#ifndef NAME
#define NAME "plugin.c"
#define FLAGS 0
#endif

void work(void);
void work(void)
{
    set_up();
    cl_mem memory = new_buffer(FLAGS, sizeof(int), &(int){1});
    cl_kernel kernel = new_kernel("kernel void k(global int *v) { *v *= 2; }", "k", NULL);
    MUST(clSetKernelArg(kernel, 0, sizeof memory, &memory));
#line 100 NAME
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL);
    MUST(clReleaseKernel(kernel));
    MUST(clReleaseMemObject(memory));
    tear_down();
#line 200 NAME
    clRetainEvent(NULL);
}
