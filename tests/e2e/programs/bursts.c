// Bursts of launches that count up, each ended by a kind of wait. The process then dies at once.
//
//   bursts finish|read|event|other-queue
#include "case.h"

#include <signal.h>

enum { BURSTS = 3, LAUNCHES = 41 };

static const char source[] =
    "kernel void count(global int *n, global const int *one, global const int *abused) {\n"
    "  *n += *one;\n"
    "  *(global int *)abused += 1;\n"
    "}\n";

static void prove(const char *way, cl_mem counter)
{
    cl_event event;
    int value;
    if (strcmp(way, "finish") == 0) {
        MUST(clFinish(queue));
    } else if (strcmp(way, "read") == 0) {
        MUST(clEnqueueReadBuffer(queue, counter, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL));
    } else if (strcmp(way, "event") == 0) {
        MUST(clEnqueueMarkerWithWaitList(queue, 0, NULL, &event));
        MUST(clWaitForEvents(1, &event));
    } else {
        MUST(clEnqueueMarkerWithWaitList(queue, 0, NULL, &event));
        MUST(clEnqueueReadBuffer(new_queue(0), counter, CL_TRUE, 0, sizeof value, &value, 1, &event,
                                 NULL));
    }
}

int main(int count, char **words)
{
    set_up();
    cl_kernel kernel = new_kernel(source, "count", "");
    cl_mem counter = new_buffer(CL_MEM_READ_WRITE, sizeof(int), &(int){0});
    cl_mem buffers[] = {counter, new_buffer(CL_MEM_READ_WRITE, sizeof(int), &(int){1}),
                        new_buffer(CL_MEM_READ_WRITE, sizeof(int), &(int){0})};
    for (cl_uint i = 0; i < 3; i++)
        MUST(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]));
    for (int burst = 0; count > 1 && burst < BURSTS; burst++) {
        for (int i = 0; i < LAUNCHES; i++)
            MUST(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL));
        prove(words[1], counter);
    }
    return raise(SIGKILL);
}
