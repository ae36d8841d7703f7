// expect: use-after-release
// clSVMFree follows an unmap that nothing has waited for.
#include "../programs/case.h"

static const char *source = "kernel void forces(global float *out) {\n"
                            "    size_t i = get_global_id(0);\n"
                            "    out[i] = 1.0f / (1 + i);\n"
                            "}\n";

int main(void)
{
    set_up();
    size_t global = 1024, bytes = global * sizeof(float);
    float *shared = clSVMAlloc(context, CL_MEM_READ_WRITE, bytes, 0);
    if (!shared)
        return 98;
    cl_kernel kernel = new_kernel(source, "forces", NULL);
    MUST(clSetKernelArgSVMPointer(kernel, 0, shared));
    MUST(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, NULL, 0, NULL, NULL));
    MUST(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, shared, bytes, 0, NULL, NULL));
    printf("%g\n", shared[3]);
    MUST(clEnqueueSVMUnmap(queue, shared, 0, NULL, NULL));
#ifdef FIXED
    MUST(clFinish(queue));
#endif
    clSVMFree(context, shared); // <- here

    MUST(clReleaseKernel(kernel));
    return tear_down();
}
