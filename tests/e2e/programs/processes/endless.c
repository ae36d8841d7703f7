// endless WAIT: of three launches on one queue, the second never ends. Prints the process's id,
// then waits by `finish`, `read` or `events`, or with `sleep` outside OpenCL.
#include "../case.h"
#include <unistd.h>

int main(int argc, char **argv)
{
    set_up();
    cl_int flag = 0;
    cl_event last = NULL;
    cl_mem memory = new_buffer(0, sizeof flag, &flag);
    cl_kernel kernel = new_kernel("kernel void spin(volatile global int *flag, int step) {\n"
                                  "    while (step == 2 && *flag < step) {}\n"
                                  "    *flag = step;\n}",
                                  "spin", NULL);
    MUST(clSetKernelArg(kernel, 0, sizeof memory, &memory));
    for (cl_int step = 1; step <= 3; step++) {
        MUST(clSetKernelArg(kernel, 1, sizeof step, &step));
        MUST(clEnqueueTask(queue, kernel, 0, NULL, step == 3 ? &last : NULL));
    }
    MUST(clFlush(queue));
    printf("%d\n", getpid());
    fflush(stdout);
    const char *wait = argv[argc - 1];
    if (strcmp(wait, "sleep") == 0)
        return pause();
    if (strcmp(wait, "read") == 0)
        return clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, sizeof flag, &flag, 0, NULL, NULL);
    return strcmp(wait, "events") == 0 ? clWaitForEvents(1, &last) : clFinish(queue);
}
