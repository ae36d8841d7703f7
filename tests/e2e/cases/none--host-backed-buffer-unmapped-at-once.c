// expect: none
// The program waits for its launch alone, then takes away the memory behind the buffer; a late
// sample would crash it.
#include "../programs/case.h"
#include <sys/mman.h>

static const char *source = "kernel void bump(global int *v) { v[get_global_id(0)] += 1; }\n";

int main(void)
{
    set_up();
    cl_kernel bump = new_kernel(source, "bump", NULL);
    size_t items = 1024, bytes = items * sizeof(int);
    for (int turn = 0; turn < 200; turn++) {
        int *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        cl_int status;
        cl_event done;
        cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, bytes, pages, &status);
        MUST(status);
        MUST(clSetKernelArg(bump, 0, sizeof buffer, &buffer));
        MUST(clEnqueueNDRangeKernel(queue, bump, 1, NULL, &items, NULL, 0, NULL, &done));
#ifdef LATE_SAMPLE // what a careless tracer would add
        static char sample[32];
        MUST(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, sizeof sample, sample, 0, NULL, NULL));
#endif
        MUST(clWaitForEvents(1, &done));
        MUST(clReleaseEvent(done));
        MUST(clReleaseMemObject(buffer));
        mprotect(pages, bytes, PROT_NONE);
    }
    MUST(clReleaseKernel(bump));
    return tear_down();
}
