// One launch whose accesses follow from its size, and two whose index comes from a buffer.
#include "../scenes.h"

static void run(const char *name, cl_mem table, cl_mem out)
{
    cl_kernel kernel =
        new_kernel("kernel void count(global int *table, global int *out) { table[I] = I; }\n"
                   "kernel void gather(global int *table, global int *out) { out[table[I]] = 1; }",
                   name, "-DI=((int)get_global_id(0))");
    MUST(clSetKernelArg(kernel, 0, sizeof table, &table));
    MUST(clSetKernelArg(kernel, 1, sizeof out, &out));
    launch(queue, kernel, 0, ITEMS);
    MUST(clReleaseKernel(kernel));
}

int main(void)
{
    set_up();
    cl_mem table = zeros(), out = zeros();
    run("count", table, out);
    run("gather", table, out);
    run("gather", table, out);
    MUST(clReleaseMemObject(table));
    MUST(clReleaseMemObject(out));
    return tear_down();
}
