// Runs one example of docs/rules.md, which is in the file that EXAMPLE names.
#include "case.h"

static float host[1024];

static cl_kernel new_only_kernel(const char *source)
{
    char name[64];
    MUST(sscanf(source, "kernel void %63[a-z]", name) - 1);
    return new_kernel(source, name, "");
}
#define new_kernel new_only_kernel

static void launch(cl_command_queue on, cl_kernel kernel, size_t items)
{
    clEnqueueNDRangeKernel(on, kernel, 1, NULL, &items, NULL, 0, NULL, NULL);
}

int main(void)
{
    set_up();
#ifdef EXAMPLE
#include EXAMPLE
#endif
    return tear_down();
}
