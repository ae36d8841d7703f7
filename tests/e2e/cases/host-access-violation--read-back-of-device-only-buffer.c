// expect: host-access-violation
// A buffer created as out of the host's reach is later read back for inspection.
#include "../programs/case.h"

static const char *source = "kernel void number(global int *scratch) {\n"
                            "    scratch[get_global_id(0)] = get_global_id(0);\n"
                            "}\n";

int main(void)
{
    set_up();
    int seen[16] = {0};
#ifdef FIXED
    cl_mem_flags host_flags = CL_MEM_HOST_READ_ONLY;
#else
    cl_mem_flags host_flags = CL_MEM_HOST_NO_ACCESS;
#endif
    cl_mem scratch = new_buffer(CL_MEM_READ_WRITE | host_flags, sizeof seen, NULL);
    cl_kernel number = new_kernel(source, "number", NULL);
    size_t global = 16;
    MUST(clSetKernelArg(number, 0, sizeof scratch, &scratch));
    MUST(clEnqueueNDRangeKernel(queue, number, 1, NULL, &global, NULL, 0, NULL, NULL));
    clEnqueueReadBuffer(queue, scratch, CL_TRUE, 0, sizeof seen, seen, 0, NULL, NULL); // <- here

    MUST(clReleaseMemObject(scratch));
    MUST(clReleaseKernel(number));
    return tear_down();
}
