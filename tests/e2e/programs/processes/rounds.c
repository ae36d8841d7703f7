// For each number on its input, launches that many kernels and prints "done".
//
// The kernel writes a read-only buffer, and nothing else is wrong. Each round takes over a buffer
// from the last, and moves from processor to processor.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

enum { ITEMS = 64, STAY = 300 };

static const char *source =
    "kernel void scale(global float *in, int step) { in[get_global_id(0)] = step; }";

static void move_on(const cpu_set_t *allowed)
{
    int processor = sched_getcpu();
    do
        processor = (processor + 1) % CPU_SETSIZE;
    while (!CPU_ISSET(processor, allowed));
    cpu_set_t next;
    CPU_ZERO(&next);
    CPU_SET(processor, &next);
    sched_setaffinity(0, sizeof next, &next);
}

int main(void)
{
    cpu_set_t allowed;
    cl_platform_id platform;
    cl_device_id device;
    if (sched_getaffinity(0, sizeof allowed, &allowed) || clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return 1;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    cl_int status = clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "scale", NULL);
    float values[ITEMS] = {0};
    cl_mem in = clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, sizeof values,
                               values, NULL);
    cl_mem carried = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
    status |= clSetKernelArg(kernel, 0, sizeof in, &in);

    size_t items = ITEMS;
    int step = 0;
    for (char line[32]; fgets(line, sizeof line, stdin);) {
        for (int last = step + atoi(line); step < last;) {
            step++;
            status |= clSetKernelArg(kernel, 1, sizeof step, &step);
            status |= clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL);
            if (step % STAY == 0) {
                status |= clFinish(queue);
                move_on(&allowed);
            }
        }
        cl_mem next = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof values, NULL, NULL);
        status |= clEnqueueCopyBuffer(queue, carried, next, 0, 0, sizeof values, 0, NULL, NULL);
        status |= clFinish(queue) | clReleaseMemObject(carried);
        carried = next;
        puts("done");
        fflush(stdout);
    }
    return (status | clReleaseMemObject(carried) | clReleaseMemObject(in) |
            clReleaseKernel(kernel) | clReleaseProgram(program) | clReleaseCommandQueue(queue) |
            clReleaseContext(context)) != 0;
}
