// expect: none
// Queries must return what the program set; tempts a tracer that adds options, profiling,
// references or its own events.
#include "../programs/case.h"

static const char *source = "kernel void put(global int *out) { out[get_global_id(0)] = VALUE; }\n";

int main(void)
{
    set_up();
    int got[16];
    size_t n = 16;
    char options[256];
    cl_uint count;
    cl_int status;
    cl_event done;
    cl_command_type type;
    cl_command_queue owner;
    cl_command_queue_properties properties;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    MUST(status);
    MUST(clBuildProgram(program, 1, &device, "-DVALUE=9", NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "put", &status);
    MUST(status);
    cl_mem out = new_buffer(CL_MEM_WRITE_ONLY, sizeof got, NULL);
    MUST(clRetainMemObject(out));
    MUST(clGetMemObjectInfo(out, CL_MEM_REFERENCE_COUNT, sizeof count, &count, NULL));
    if (count != 2)
        return 1;
    MUST(clReleaseMemObject(out));
    MUST(clGetKernelInfo(kernel, CL_KERNEL_REFERENCE_COUNT, sizeof count, &count, NULL));
    if (count != 1)
        return 1;
    MUST(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL));
    if (properties != 0)
        return 1;
    MUST(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_OPTIONS, sizeof options, options,
                               NULL));
    if (strcmp(options, "-DVALUE=9") != 0)
        return 1;
    MUST(clReleaseProgram(program));
    MUST(clSetKernelArg(kernel, 0, sizeof out, &out));
    MUST(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &n, NULL, 0, NULL, &done));
    MUST(clGetEventInfo(done, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL));
    MUST(clGetEventInfo(done, CL_EVENT_COMMAND_QUEUE, sizeof owner, &owner, NULL));
    if (type != CL_COMMAND_NDRANGE_KERNEL || owner != queue)
        return 1;
    MUST(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof got, got, 0, NULL, NULL));
    for (int i = 0; i < 16; i++)
        if (got[i] != 9)
            return 1;
    MUST(clReleaseEvent(done));
    MUST(clReleaseKernel(kernel));
    MUST(clReleaseMemObject(out));
    return tear_down();
}
