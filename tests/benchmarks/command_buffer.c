// command_buffer ITERATIONS: prints the nanoseconds that one run of 1,000 tiny launches takes.
#include "../e2e/programs/extensions/command_buffers.h"
#include "clock.h"

static long iterations;

static void runs(void)
{
    cl_kernel kernel = kernel_on("kernel void k(global int *v) { v[I] += 1; }", zeros(), NULL);
    begin(queue, NULL);
    for (int i = 0; i < 1000; i++)
        MUST(record_launch(kernel, ITEMS, i > 0, NULL));
    finalize();
    Extension run = find("clEnqueueCommandBufferKHR");
    double start = 0;
    for (long i = -1; i < iterations; i++) {
        start = i ? start : now();
        MUST((cl_int)INVOKE(run, 0, NULL, commands));
        MUST(clFinish(queue));
    }
    printf("run: %.1f ns\n", (now() - start) / (double)iterations);
    MUST(CALL(clReleaseCommandBufferKHR, commands));
}

int main(int argc, char **argv)
{
    iterations = argc == 2 ? strtol(argv[1], NULL, 10) : 1;
    return play((Scene[]){SCENE(runs), {0}}, 3, (char *[]){"", "runs", ""});
}
