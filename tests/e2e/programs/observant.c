// Looks for any sign of the shim's own commands around a launch, on both kinds of queue.
#include "case.h"
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

#define EXPECT(condition) MUST((condition) ? CL_SUCCESS : CL_INVALID_VALUE)

static const char *source = "kernel void spin(global uint *v, global const uint *w, int turns) {\n"
                            "    for (int i = 0; i < turns; i++) v[0] = v[0] * 3 + (v[0] >> 5);\n"
                            "    v[1] += w[0];\n"
                            "}\n";

static atomic_int callbacks;
static atomic_bool may_go;

static void CL_CALLBACK stall(void *arguments)
{
    (void)arguments;
    while (!may_go)
        sched_yield();
}

static cl_ulong duration_of(cl_event event)
{
    cl_ulong start, end;
    MUST(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
    MUST(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    return end - start;
}

static void expect_launch(cl_event event)
{
    cl_command_type type;
    MUST(clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL));
    EXPECT(type == CL_COMMAND_NDRANGE_KERNEL);
    // Ten million dependent steps take longer than this on any processor; a small read does not.
    EXPECT(duration_of(event) > 1000000);
}

static void CL_CALLBACK on_complete(cl_event event, cl_int status, void *expected)
{
    EXPECT(event == expected && status == CL_COMPLETE);
    expect_launch(event);
    callbacks++;
}

static cl_event launch(cl_command_queue own, cl_kernel kernel, cl_event after)
{
    cl_event event;
    size_t one = 1;
    MUST(clEnqueueNDRangeKernel(own, kernel, 1, NULL, &one, NULL, after != NULL,
                                after ? &after : NULL, &event));
    return event;
}

static void observe(cl_command_queue_properties order)
{
    cl_command_queue own = new_queue(order | CL_QUEUE_PROFILING_ENABLE);
    cl_kernel kernel = new_kernel(source, "spin", NULL);
    cl_uint values[2] = {0, 5}, step = 1;
    cl_int turns = 10000000, status;
    cl_mem v = new_buffer(0, sizeof values, values), w = new_buffer(0, sizeof step, &step);
    MUST(clSetKernelArg(kernel, 0, sizeof v, &v));
    MUST(clSetKernelArg(kernel, 1, sizeof w, &w));
    MUST(clSetKernelArg(kernel, 2, sizeof turns, &turns));

    cl_event first = launch(own, kernel, NULL), second = launch(own, kernel, first);
    MUST(clFlush(own));
    do
        MUST(clGetEventInfo(second, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                            NULL));
    while (status != CL_COMPLETE);
    expect_launch(first);
    expect_launch(second);

    // The callback comes after the program's last release.
    cl_event gate, third;
    may_go = false;
    MUST(clEnqueueNativeKernel(own, stall, NULL, 0, 0, NULL, NULL, 0, NULL, &gate));
    third = launch(own, kernel, gate);
    callbacks = 0;
    MUST(clSetEventCallback(third, CL_COMPLETE, on_complete, third));
    MUST(clReleaseEvent(third));
    may_go = true;
    MUST(clFlush(own));
    while (!callbacks)
        sched_yield();
    MUST(clEnqueueReadBuffer(own, v, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
    EXPECT(values[1] == 8);

    MUST(clReleaseEvent(gate));
    MUST(clReleaseEvent(first));
    MUST(clReleaseEvent(second));
    MUST(clReleaseMemObject(v));
    MUST(clReleaseMemObject(w));
    MUST(clReleaseKernel(kernel));
    MUST(clReleaseCommandQueue(own));
}

int main(void)
{
    set_up();
    observe(0);
    observe(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    return tear_down();
}
