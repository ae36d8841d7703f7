// expect: none
// Fill, copy and kernels may touch buffers closed to the host; tempts a sampler whose own read
// would fail.
#include "../programs/case.h"

static const char *source = "kernel void add(global const float *in, global float *sum) {\n"
                            "    sum[get_global_id(0)] += in[get_global_id(0)];\n"
                            "}\n";

static int complaints;

static void CL_CALLBACK complain(const char *text, const void *detail, size_t size, void *user)
{
    (void)text, (void)detail, (void)size, (void)user;
    complaints++;
}

int main(void)
{
    set_up();
    cl_int status;
    tear_down();
    context = clCreateContext(NULL, 1, &device, complain, NULL, &status);
    MUST(status);
    queue = new_queue(0);
    float data[16], got[16], half = 0.5f;
    size_t n = 16;
    cl_mem_flags flags;
    for (int i = 0; i < 16; i++)
        data[i] = i;
    cl_kernel kernel = new_kernel(source, "add", NULL);
    cl_mem in = new_buffer(CL_MEM_READ_ONLY | CL_MEM_HOST_WRITE_ONLY, sizeof data, NULL);
    cl_mem sum = new_buffer(CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS, sizeof data, NULL);
    cl_mem out = new_buffer(CL_MEM_READ_WRITE | CL_MEM_HOST_READ_ONLY, sizeof data, NULL);
    MUST(clEnqueueWriteBuffer(queue, in, CL_TRUE, 0, sizeof data, data, 0, NULL, NULL));
    MUST(clEnqueueFillBuffer(queue, sum, &half, sizeof half, 0, sizeof data, 0, NULL, NULL));
    MUST(clSetKernelArg(kernel, 0, sizeof in, &in));
    MUST(clSetKernelArg(kernel, 1, sizeof sum, &sum));
    MUST(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &n, NULL, 0, NULL, NULL));
    MUST(clEnqueueCopyBuffer(queue, sum, out, 0, 0, sizeof data, 0, NULL, NULL));
    MUST(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof got, got, 0, NULL, NULL));
    MUST(clGetMemObjectInfo(sum, CL_MEM_FLAGS, sizeof flags, &flags, NULL));
    if (complaints || flags != (CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS))
        return 1;
    for (int i = 0; i < 16; i++)
        if (got[i] != i + 0.5f)
            return 1;
    MUST(clReleaseKernel(kernel));
    MUST(clReleaseMemObject(in));
    MUST(clReleaseMemObject(sum));
    MUST(clReleaseMemObject(out));
    return tear_down();
}
