// expect: none
// An event, a barrier and a marker each order one step on an out-of-order queue; tempts race.
#include "../programs/case.h"

static const char *source =
    "kernel void advance(global int *v) { v[get_global_id(0)] = v[get_global_id(0)] * 2 + 1; }\n";

int main(void)
{
    set_up();
    int data[16], got[16];
    size_t n = 16;
    cl_event written, marked;
    for (int i = 0; i < 16; i++)
        data[i] = i;
    cl_command_queue loose = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_kernel kernel = new_kernel(source, "advance", NULL);
    cl_mem v = new_buffer(CL_MEM_READ_WRITE, sizeof data, NULL);
    MUST(clSetKernelArg(kernel, 0, sizeof v, &v));
    MUST(clEnqueueWriteBuffer(loose, v, CL_FALSE, 0, sizeof data, data, 0, NULL, &written));
    MUST(clEnqueueNDRangeKernel(loose, kernel, 1, NULL, &n, NULL, 1, &written, NULL));
    MUST(clEnqueueBarrierWithWaitList(loose, 0, NULL, NULL));
    MUST(clEnqueueNDRangeKernel(loose, kernel, 1, NULL, &n, NULL, 0, NULL, NULL));
    // A marker with no wait list completes after everything enqueued before it.
    MUST(clEnqueueMarkerWithWaitList(loose, 0, NULL, &marked));
    MUST(clEnqueueReadBuffer(loose, v, CL_TRUE, 0, sizeof got, got, 1, &marked, NULL));
    for (int i = 0; i < 16; i++)
        if (got[i] != 4 * i + 3)
            return 1;
    MUST(clReleaseEvent(written));
    MUST(clReleaseEvent(marked));
    MUST(clReleaseKernel(kernel));
    MUST(clReleaseMemObject(v));
    MUST(clReleaseCommandQueue(loose));
    return tear_down();
}
