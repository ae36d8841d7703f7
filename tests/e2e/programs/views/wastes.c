// Wasteful work, each beside look-alikes that are needed. `wastes wasteful` prints the launches'
// time by its own events; `wastes frugal` does only what is needed.
#include "../case.h"

enum { ITEMS = 1024, BYTES = ITEMS * sizeof(int), ROUNDS = 10 };

static const char *const source = "kernel void bump(global int *v) { v[get_global_id(0)]++; }";
static int host[ITEMS];
static cl_kernel kernel;

static void launch(cl_command_queue on, cl_mem memory, cl_event *event)
{
    MUST(clSetKernelArg(kernel, 0, sizeof memory, &memory));
    MUST(clEnqueueNDRangeKernel(on, kernel, 1, NULL, &(size_t){ITEMS}, NULL, 0, NULL, event));
}

static cl_ulong time_of(cl_event event, cl_profiling_info moment)
{
    cl_ulong time;
    MUST(clGetEventProfilingInfo(event, moment, sizeof time, &time, NULL));
    return time;
}

static void be_wasteful(cl_mem data, cl_mem table)
{
    cl_command_queue timed = new_queue(CL_QUEUE_PROFILING_ENABLE);
    cl_mem part = clCreateSubBuffer(data, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){0, BYTES / 2}, NULL);
    cl_mem flag = new_buffer(0, sizeof(int), NULL);
    cl_ulong total = 0;
    for (int i = 0; i < ROUNDS; i++) {
        cl_event event;
        cl_bool blocks = i % 2 == 1;
        MUST(clEnqueueWriteBuffer(timed, table, blocks, 0, BYTES, host, 0, NULL, NULL)); // large
        MUST(clEnqueueWriteBuffer(timed, flag, CL_TRUE, 0, 4, host, 0, NULL, NULL));     // small
        launch(timed, data, &event);
        MUST(clFinish(timed)); // wait
        total += time_of(event, CL_PROFILING_COMMAND_END);
        total -= time_of(event, CL_PROFILING_COMMAND_START);
        MUST(clReleaseEvent(event));
    }
    MUST(clEnqueueCopyBuffer(timed, part, table, 0, 0, 100, 0, NULL, NULL));
    MUST(clEnqueueReadBufferRect(timed, data, CL_TRUE, (size_t[3]){0}, (size_t[3]){0},
                                 (size_t[]){16, 4, 1}, 64, 0, 0, 0, host, 0, NULL, NULL));
    if (clEnqueueReadBuffer(timed, data, CL_TRUE, BYTES, 4, host, 0, NULL, NULL) == CL_SUCCESS)
        exit(1);
    MUST(clReleaseMemObject(flag));
    MUST(clReleaseMemObject(part));
    MUST(clReleaseMemObject(new_buffer(0, 2, NULL)));
    MUST(clReleaseKernel(new_kernel(source, "bump", "")));
    MUST(clReleaseCommandQueue(timed));
    printf("%llu\n", (unsigned long long)total);
}

static void load_own_binary(void)
{
    cl_program program;
    size_t size;
    MUST(clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof program, &program, NULL));
    MUST(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    unsigned char *binary = malloc(size);
    MUST(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    for (int i = 0; i < 2; i++) {
        program = clCreateProgramWithBinary(context, 1, &device, &size,
                                            (const unsigned char **)&binary, NULL, NULL);
        MUST(clBuildProgram(program, 1, &device, "", NULL, NULL));
        MUST(clReleaseProgram(program));
    }
    free(binary);
}

// Only the last byte changes: of a plain write, and of a rectangle with gaps.
static void change_tails(cl_mem table)
{
    for (int i = 0; i < ROUNDS; i++) {
        ((char *)host)[BYTES - 1]++;
        MUST(clEnqueueWriteBuffer(queue, table, i % 2 == 1, 0, BYTES, host, 0, NULL, NULL));
        MUST(clFinish(queue));
    }
    for (int i = 0; i < ROUNDS; i++) {
        ((char *)host)[BYTES - 1]++;
        MUST(clEnqueueWriteBufferRect(queue, table, CL_TRUE, (size_t[3]){0}, (size_t[]){64, 0, 0},
                                      (size_t[]){64, 4, 8}, 0, 0, 128, 512, host, 0, NULL, NULL));
    }
}

static void be_frugal(cl_mem data, cl_mem table)
{
    host[0] = 3;
    // The kernel changes what is uploaded, and the wait frees the source.
    for (int i = 0; i < ROUNDS; i++) {
        MUST(clEnqueueWriteBuffer(queue, data, CL_FALSE, 0, BYTES, host, 0, NULL, NULL));
        launch(queue, data, NULL);
        MUST(clFinish(queue));
    }
    for (int i = 0; i < ROUNDS; i++) {
        host[0] = 1 + i % 2;
        MUST(clEnqueueWriteBuffer(queue, table, CL_TRUE, 0, BYTES, host, 0, NULL, NULL));
    }
    change_tails(table);
    // The waits are all that orders the two queues.
    cl_command_queue other = new_queue(0);
    for (int i = 0; i < ROUNDS; i++) {
        launch(i % 2 ? queue : other, data, NULL);
        MUST(clFinish(i % 2 ? queue : other));
    }
    MUST(clReleaseCommandQueue(other));
    MUST(clReleaseKernel(new_kernel(source, "bump", "-DOTHER")));
    load_own_binary();
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    set_up();
    kernel = new_kernel(source, "bump", "");
    cl_mem data = new_buffer(0, BYTES, host), table = new_buffer(0, BYTES, host);
    (strcmp(argv[1], "wasteful") == 0 ? be_wasteful : be_frugal)(data, table);
    MUST(clReleaseMemObject(data));
    MUST(clReleaseMemObject(table));
    MUST(clReleaseKernel(kernel));
    return tear_down();
}
