// Work of known length on several queues. timed profiled: prints each launch's time by its own
// event. timed plain: prints all that could show a program that profiling is on.
#include "../case.h"

#include <unistd.h>

enum { LAUNCHES = 12, ITEMS = 256 };

static const char source[] = "kernel void spin(global uint *v, int turns) {\n"
                             "    uint x = get_global_id(0);\n"
                             "    for (int i = 0; i < turns; i++) x = x * 3 + (x >> 5);\n"
                             "    v[get_global_id(0)] = x;\n"
                             "}\n";

static void print_properties(cl_command_queue on)
{
    cl_command_queue_properties bits = 0;
    cl_queue_properties list[8] = {0};
    size_t size = 0;
    MUST(clGetCommandQueueInfo(on, CL_QUEUE_PROPERTIES, sizeof bits, &bits, NULL));
    cl_int status = clGetCommandQueueInfo(on, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &size);
    printf("properties %lu, list %d of %zu bytes: %lu %lu\n", bits, status, size, list[0], list[1]);
}

static void work(cl_command_queue on, cl_kernel kernel, int is_profiled)
{
    cl_mem buffer = new_buffer(0, ITEMS * sizeof(cl_uint), NULL);
    MUST(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
    for (int i = 1; i <= LAUNCHES; i++) {
        cl_event event;
        cl_ulong start = 0, end = 0;
        MUST(clSetKernelArg(kernel, 1, sizeof i, &(int){200 * i}));
        MUST(clEnqueueNDRangeKernel(on, kernel, 1, NULL, &(size_t){ITEMS}, NULL, 0, NULL, &event));
        MUST(clWaitForEvents(1, &event));
        cl_int status =
            clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
        clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
        printf(is_profiled ? "%d %lu\n" : "profiling gives %d %lu\n", status, end - start);
        MUST(clReleaseEvent(event));
    }
    MUST(clReleaseMemObject(buffer));
}

// The event cannot complete, so its count stands still.
static void print_references(cl_command_queue on)
{
    cl_event gate = clCreateUserEvent(context, NULL), event;
    cl_mem buffer = new_buffer(0, 4, NULL);
    cl_uint count = 0;
    MUST(clEnqueueFillBuffer(on, buffer, &count, 4, 0, 4, 1, &gate, &event));
    MUST(clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof count, &count, NULL));
    printf("references %u\n", count);
    MUST(clSetUserEventStatus(gate, CL_COMPLETE));
    MUST(clFinish(on));
    MUST(clReleaseEvent(event));
    MUST(clReleaseEvent(gate));
    MUST(clReleaseMemObject(buffer));
}

// Without a wait, the queue's count must fall again. The driver may keep its last event.
static void print_queue_references(void)
{
    cl_mem buffer = new_buffer(0, 4, NULL);
    cl_uint idle, count = ~0U;
    MUST(clGetCommandQueueInfo(queue, CL_QUEUE_REFERENCE_COUNT, sizeof idle, &idle, NULL));
    for (int i = 0; i < 4; i++)
        MUST(clEnqueueFillBuffer(queue, buffer, &idle, 4, 0, 4, 0, NULL, NULL));
    MUST(clFlush(queue));
    for (int i = 0; i < 20000 && count > idle + 1; i++, usleep(1000))
        MUST(clGetCommandQueueInfo(queue, CL_QUEUE_REFERENCE_COUNT, sizeof count, &count, NULL));
    printf("the queue has its references back: %d\n", count <= idle + 1);
    MUST(clReleaseMemObject(buffer));
}

int main(int argc, char **argv)
{
    int is_profiled = argc > 1 && strcmp(argv[1], "profiled") == 0;
    cl_command_queue_properties bits = is_profiled ? CL_QUEUE_PROFILING_ENABLE : 0;
    const cl_queue_properties unordered[] = {CL_QUEUE_PROPERTIES,
                                             bits | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
    const cl_queue_properties plain[] = {bits ? CL_QUEUE_PROPERTIES : 0, bits, 0};
    set_up();
    cl_kernel kernel = new_kernel(source, "spin", "");
    cl_command_queue queues[] = {
        new_queue(bits), clCreateCommandQueueWithProperties(context, device, unordered, NULL),
        clCreateCommandQueueWithProperties(context, device, plain, NULL),
        clCreateCommandQueueWithProperties(context, device, bits ? plain : NULL, NULL)};
    for (size_t i = 0; i < sizeof queues / sizeof(cl_command_queue); i++) {
        work(queues[i], kernel, is_profiled);
        if (!is_profiled) {
            print_properties(queues[i]);
            print_references(queues[i]);
        }
        MUST(clReleaseCommandQueue(queues[i]));
    }
    if (!is_profiled)
        print_queue_references();
    MUST(clReleaseKernel(kernel));
    return tear_down();
}
