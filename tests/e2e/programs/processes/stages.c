// Follows the lines of its input, and prints "done" after each:
//
//   launch N  launches a correct kernel N times
//   write     launches one that writes a read-only buffer
//   fail N    makes a call that fails, from a line of its own for each N up to 5
//   leak      makes buffers that are never released
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ITEMS = 64, BATCH = 256 };

static const char *source =
    "kernel void scale(global float *v, int step) { v[get_global_id(0)] = step; }";

static cl_command_queue queue;
static cl_kernel kernel;

static cl_int launch(cl_mem buffer, long count)
{
    static int step;
    size_t items = ITEMS;
    cl_int status = clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    for (long i = 1; i <= count; i++) {
        step++;
        status |= clSetKernelArg(kernel, 1, sizeof step, &step);
        status |= clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL);
        if (i % BATCH == 0 || i == count)
            status |= clFinish(queue);
    }
    return status;
}

static void fail(cl_context context, long which)
{
    if (which == 0)
        clCreateBuffer(context, 0, 0, NULL, NULL);
    if (which == 1)
        clCreateBuffer(context, 0, 0, NULL, NULL);
    if (which == 2)
        clCreateBuffer(context, 0, 0, NULL, NULL);
    if (which == 3)
        clCreateBuffer(context, 0, 0, NULL, NULL);
    if (which == 4)
        clCreateBuffer(context, 0, 0, NULL, NULL);
    if (which == 5)
        clCreateBuffer(context, 0, 0, NULL, NULL);
}

int main(void)
{
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return 1;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    cl_int status = clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    kernel = clCreateKernel(program, "scale", NULL);
    float values[ITEMS] = {0};
    cl_mem open = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
    cl_mem read_only = clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                                      sizeof values, values, NULL);

    for (char line[32]; fgets(line, sizeof line, stdin);) {
        long number = strtol(line + strcspn(line, " "), NULL, 10);
        if (strncmp(line, "launch", strlen("launch")) == 0)
            status |= launch(open, number);
        else if (strcmp(line, "write\n") == 0)
            status |= launch(read_only, 1);
        else if (strncmp(line, "fail", strlen("fail")) == 0)
            fail(context, number);
        for (int i = 0; i < ITEMS && strcmp(line, "leak\n") == 0; i++)
            clCreateBuffer(context, 0, sizeof values, NULL, NULL);
        puts("done");
        fflush(stdout);
    }
    return (status | clReleaseMemObject(open) | clReleaseMemObject(read_only) |
            clReleaseKernel(kernel) | clReleaseProgram(program) | clReleaseCommandQueue(queue) |
            clReleaseContext(context)) != 0;
}
