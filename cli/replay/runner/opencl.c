// Runs a captured launch on an OpenCL device.
#include "cli/replay/runner/opencl.h"

#include <unistd.h>

#include "cli/common/errors.h"

LdcRunner *ldc_runner_open(const LdcReplayCapture *capture, json_object *job, json_object *result,
                           GError **error)
{
    static LdcRunner runner;
    runner = (LdcRunner){.capture = capture,
                         .result = result,
                         .bindings = g_new0(LdcReplayedMemory, capture->count)};
    if (!ldc_opencl_choose_device(&runner, ldc_json_string(job, "device"), error)) {
        ldc_json_set_flag(result, "no_device", true);
        return NULL;
    }
    cl_int status;
    runner.context = clCreateContext(NULL, 1, &runner.device, NULL, NULL, &status);
    if (status == CL_SUCCESS)
        runner.queue =
            clCreateCommandQueue(runner.context, runner.device, CL_QUEUE_PROFILING_ENABLE, &status);
    bool is_ready = ldc_opencl_check(status, error, "open the device") &&
                    ldc_opencl_allocate(&runner, error) &&
                    ldc_opencl_build(&runner, json_object_object_get(job, "program"), error) &&
                    ldc_opencl_bind(&runner, error);
    return is_ready ? &runner : NULL;
}

bool ldc_runner_launch(LdcRunner *runner, uint64_t *nanoseconds, GError **error)
{
    const LdcReplayCapture *capture = runner->capture;
    if (!ldc_opencl_fill(runner, error))
        return false;
    cl_event event;
    cl_int status = clEnqueueNDRangeKernel(
        runner->queue, runner->kernel, capture->dimensions, capture->offset, capture->global,
        capture->local[0] ? capture->local : NULL, 0, NULL, &event);
    if (!ldc_opencl_check(status, error, "launch '%s' with the sizes of problem_size",
                          capture->kernel) ||
        !ldc_opencl_check(clWaitForEvents(1, &event), error, "run '%s' to its end",
                          capture->kernel))
        return false;
    cl_ulong start = 0, end = 0;
    status = clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
    if (status == CL_SUCCESS)
        status = clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    *nanoseconds = end - start;
    clReleaseEvent(event);
    return ldc_opencl_check(status, error, "time '%s'", capture->kernel);
}

// A driver's exit handlers could still crash, on a heap that the kernel has overrun.
void ldc_runner_exit(int status)
{
    _exit(status);
}
