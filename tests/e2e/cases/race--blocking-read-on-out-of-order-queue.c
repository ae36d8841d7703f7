// expect: race
// The author expected a blocking read to wait for the launch before it on an out-of-order queue.
#include "../programs/case.h"

static const char *source = "kernel void bump(global int *data) {\n"
                            "    data[get_global_id(0)] += 1;\n"
                            "}\n";

int main(void)
{
    set_up();
    int values[16] = {0};
    cl_command_queue unordered = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_mem data = new_buffer(CL_MEM_READ_WRITE, sizeof values, values);
    cl_kernel bump = new_kernel(source, "bump", NULL);
    size_t global = 16;
    MUST(clSetKernelArg(bump, 0, sizeof data, &data));
    MUST(clEnqueueNDRangeKernel(unordered, bump, 1, NULL, &global, NULL, 0, NULL, NULL));
#ifdef FIXED
    MUST(clEnqueueBarrierWithWaitList(unordered, 0, NULL, NULL));
#endif
    MUST(clEnqueueReadBuffer(unordered, data, CL_TRUE, 0, sizeof values, values, 0, NULL,
                             NULL)); // <- here
    MUST(clFinish(unordered));

    MUST(clReleaseMemObject(data));
    MUST(clReleaseKernel(bump));
    MUST(clReleaseCommandQueue(unordered));
    return tear_down();
}
