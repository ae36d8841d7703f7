// Launches the kernel `k` of a source once, with eight work-items: launch_once SOURCE OPTIONS
// Its arguments are two blocks of shared memory. The first holds the floats from -4 to 3, and the
// second the address of the first.
#include "../case.h"

enum { ITEMS = 8 };

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    set_up();
    cl_kernel kernel = new_kernel(argv[1], "k", argv[2]);
    float values[ITEMS] = {-4, -3, -2, -1, 0, 1, 2, 3};
    void *floats = clSVMAlloc(context, CL_MEM_READ_WRITE, sizeof values, 0);
    void *address = clSVMAlloc(context, CL_MEM_READ_WRITE, sizeof floats, 0);
    MUST(clEnqueueSVMMemcpy(queue, CL_TRUE, floats, values, sizeof values, 0, NULL, NULL));
    MUST(clEnqueueSVMMemcpy(queue, CL_TRUE, address, &floats, sizeof floats, 0, NULL, NULL));
    MUST(clSetKernelArgSVMPointer(kernel, 0, floats));
    MUST(clSetKernelArgSVMPointer(kernel, 1, address));
    MUST(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){ITEMS}, NULL, 0, NULL, NULL));
    MUST(clFinish(queue));
    clSVMFree(context, floats);
    clSVMFree(context, address);
    MUST(clReleaseKernel(kernel));
    return tear_down();
}
