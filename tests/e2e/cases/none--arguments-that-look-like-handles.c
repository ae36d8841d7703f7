// expect: none
// Two ulongs equal a live and a released handle, and local memory is handle-sized; tempts guessing
// by size.
#include "../programs/case.h"
#include <stdint.h>

static const char *source =
    "kernel void tag(ulong live, ulong dead, local uint *pair, int3 v, global ulong *out) {\n"
    "    size_t i = get_local_id(0);\n"
    "    pair[i] = v.z + i;\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    out[i] = (i ? dead : live) + pair[1 - i];\n"
    "}\n";

int main(void)
{
    set_up();
    cl_ulong got[2];
    cl_int3 v = {{1, 2, 3, 0}};
    size_t n = 2;
    cl_kernel kernel = new_kernel(source, "tag", NULL);
    cl_mem out = new_buffer(CL_MEM_WRITE_ONLY, sizeof got, NULL);
    cl_mem idle = new_buffer(CL_MEM_READ_ONLY, 64, NULL);
    cl_mem gone = new_buffer(CL_MEM_READ_ONLY, 64, NULL);
    cl_ulong live = (uintptr_t)idle, dead = (uintptr_t)gone;
    MUST(clReleaseMemObject(gone));
    MUST(clSetKernelArg(kernel, 0, sizeof live, &live));
    MUST(clSetKernelArg(kernel, 1, sizeof dead, &dead));
    MUST(clSetKernelArg(kernel, 2, 2 * sizeof(cl_uint), NULL));
    MUST(clSetKernelArg(kernel, 3, sizeof v, &v));
    MUST(clSetKernelArg(kernel, 4, sizeof out, &out));
    MUST(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &n, &n, 0, NULL, NULL));
    MUST(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof got, got, 0, NULL, NULL));
    if (got[0] != live + 4 || got[1] != dead + 3)
        return 1;
    MUST(clReleaseKernel(kernel));
    MUST(clReleaseMemObject(idle));
    MUST(clReleaseMemObject(out));
    return tear_down();
}
