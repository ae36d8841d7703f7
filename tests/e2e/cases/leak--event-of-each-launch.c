// expect: leak
// Each launch returns an event, which is waited for and never released.
#include "../programs/case.h"

static const char *source = "kernel void tick(global int *clocks) {\n"
                            "    clocks[get_global_id(0)] += 1;\n"
                            "}\n";

int main(void)
{
    set_up();
    int values[16] = {0};
    cl_mem clocks = new_buffer(CL_MEM_READ_WRITE, sizeof values, values);
    cl_kernel tick = new_kernel(source, "tick", NULL);
    size_t global = 16;
    MUST(clSetKernelArg(tick, 0, sizeof clocks, &clocks));
    for (int step = 0; step < 5; step++) {
        cl_event done;
        MUST(
            clEnqueueNDRangeKernel(queue, tick, 1, NULL, &global, NULL, 0, NULL, &done)); // <- here
        MUST(clWaitForEvents(1, &done));
#ifdef FIXED
        MUST(clReleaseEvent(done));
#endif
    }
    MUST(clEnqueueReadBuffer(queue, clocks, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));

    MUST(clReleaseMemObject(clocks));
    MUST(clReleaseKernel(tick));
    return tear_down();
}
