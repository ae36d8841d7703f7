// One launch of a tiny kernel, through functions that the including file has declared or looked up.
#pragma once

// Returns the first value after the launch, which is 2.
static inline int bump_once(void)
{
    static const char *source = "kernel void bump(global int *v) { v[get_global_id(0)] += 1; }";
    cl_platform_id platform;
    cl_device_id device;
    int values[4] = {1, 2, 3, 4};
    size_t items = 4;
    CL(clGetPlatformIDs)(1, &platform, NULL);
    CL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = CL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = CL(clCreateCommandQueueWithProperties)(context, device, NULL, NULL);
    cl_program program = CL(clCreateProgramWithSource)(context, 1, &source, NULL, NULL);
    CL(clBuildProgram)(program, 0, NULL, NULL, NULL, NULL);
    cl_kernel kernel = CL(clCreateKernel)(program, "bump", NULL);
    cl_mem buffer = CL(clCreateBuffer)(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
    CL(clSetKernelArg)(kernel, 0, sizeof buffer, &buffer);
    CL(clEnqueueNDRangeKernel)(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL);
    CL(clEnqueueReadBuffer)(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL);
    CL(clReleaseMemObject)(buffer);
    CL(clReleaseKernel)(kernel);
    CL(clReleaseProgram)(program);
    CL(clReleaseCommandQueue)(queue);
    CL(clReleaseContext)(context);
    return values[0];
}
