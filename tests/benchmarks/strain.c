// Correct programs that are hard on the analyzer: strain MODE LAUNCHES
//
//   queues    64 queues in a ring, each launch waiting for the event of the one before
//   buffers   100,000 live buffers, bound in turn
//   scalars   an offset and a count that are new at every launch, and decide what it touches
//   tiles     an out-of-order queue of launches on disjoint parts of one buffer
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { QUEUES = 64, BUFFERS = 100000, ITEMS = 16, BATCH = 256, LARGE = 1 << 22 };

static const char *source = "kernel void add(global int *v, int offset, int count) {\n"
                            "  int i = get_global_id(0);\n"
                            "  if (i < count) v[offset + i] += 1;\n"
                            "}\n";

static cl_device_id device;
static cl_context context;
static cl_kernel kernel;

static void must(cl_int status)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "strain: OpenCL error %d\n", status);
        exit(1);
    }
}

static cl_command_queue new_queue(cl_queue_properties properties)
{
    return clCreateCommandQueueWithProperties(
        context, device, (cl_queue_properties[]){CL_QUEUE_PROPERTIES, properties, 0}, NULL);
}

static cl_mem new_buffer(size_t items)
{
    static int zeros[LARGE];
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, items * sizeof(int), zeros, NULL);
}

// With `chain`, waits for the event in it, and leaves its own there.
static void launch(cl_command_queue queue, cl_mem buffer, long offset, long count, cl_event *chain)
{
    cl_event previous = chain ? *chain : NULL;
    must(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    must(clSetKernelArg(kernel, 1, sizeof(int), &(int){(int)offset}));
    must(clSetKernelArg(kernel, 2, sizeof(int), &(int){(int)count}));
    must(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){ITEMS}, &(size_t){ITEMS},
                                previous != NULL, previous ? &previous : NULL, chain));
    if (previous)
        must(clReleaseEvent(previous));
}

static void many_queues(long launches)
{
    cl_command_queue queues[QUEUES];
    for (int i = 0; i < QUEUES; i++)
        queues[i] = new_queue(0);
    cl_mem buffer = new_buffer(ITEMS);
    cl_event chain = NULL;
    for (long i = 1; i <= launches; i++) {
        launch(queues[i % QUEUES], buffer, 0, ITEMS, &chain);
        if (i % BATCH == 0 || i == launches)
            must(clWaitForEvents(1, &chain));
    }
    must(clReleaseEvent(chain));
    must(clReleaseMemObject(buffer));
    for (int i = 0; i < QUEUES; i++)
        must(clReleaseCommandQueue(queues[i]));
}

static void on_one_queue(long launches, cl_queue_properties properties, long buffer_count)
{
    static cl_mem buffers[BUFFERS];
    cl_command_queue queue = new_queue(properties);
    for (long i = 0; i < buffer_count; i++)
        buffers[i] = new_buffer(buffer_count > 1 ? ITEMS : LARGE);
    for (long i = 1; i <= launches; i++) {
        long offset = buffer_count > 1 ? 0 : i * ITEMS % LARGE;
        launch(queue, buffers[i % buffer_count], offset, 1 + i % 13, NULL);
        if (i % BATCH == 0 || i == launches)
            must(clFinish(queue));
    }
    for (long i = 0; i < buffer_count; i++)
        must(clReleaseMemObject(buffers[i]));
    must(clReleaseCommandQueue(queue));
}

int main(int argc, char **argv)
{
    long launches = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    if (launches < 1) {
        fputs("usage: strain queues|buffers|scalars|tiles LAUNCHES\n", stderr);
        return 2;
    }
    cl_platform_id platform;
    must(clGetPlatformIDs(1, &platform, NULL));
    must(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    must(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    kernel = clCreateKernel(program, "add", NULL);

    if (strcmp(argv[1], "queues") == 0)
        many_queues(launches);
    else
        on_one_queue(launches,
                     strcmp(argv[1], "tiles") == 0 ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0,
                     strcmp(argv[1], "buffers") == 0 ? BUFFERS : 1);
    must(clReleaseKernel(kernel));
    must(clReleaseProgram(program));
    must(clReleaseContext(context));
    return 0;
}
