// With -DLIBRARY, a library that caches, probes and leaks. Else a program that calls the function
// of it that its first argument names, as often as its second says.
#include "../case.h"

#include <dlfcn.h>

typedef void Scene(cl_context, cl_command_queue, int round);

cl_mem bind_buffer(cl_context owner, size_t size);
cl_event bind_event(cl_context owner);
cl_command_queue bind_queue(cl_context owner, cl_device_id on);
cl_program bind_program(cl_context owner, const char *source);

#ifdef LIBRARY
#define SCENE(name) \
    Scene name;     \
    void name(cl_context in, cl_command_queue on, int round)

static const char *source = "kernel void set(global int *p) { p[get_global_id(0)] = VALUE; }";

static void join(cl_context in, cl_command_queue on)
{
    context = in, queue = on;
    MUST(clGetContextInfo(in, CL_CONTEXT_DEVICES, sizeof device, &device, NULL));
}

static cl_kernel kernel_for(int value)
{
    char options[32];
    snprintf(options, sizeof options, "-DVALUE=%d", value);
    return new_kernel(source, "set", options);
}

static void clear(cl_mem buffer, cl_event *event)
{
    MUST(clEnqueueFillBuffer(queue, buffer, &(int){0}, sizeof(int), 0, 64, 0, NULL, event));
    MUST(clFinish(queue));
}

static cl_int launch(size_t group)
{
    cl_kernel kernel = kernel_for(0);
    cl_mem out = new_buffer(0, 64, NULL);
    MUST(clSetKernelArg(kernel, 0, sizeof out, &out));
    cl_int status =
        clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){16}, &group, 0, NULL, NULL);
    MUST(clFinish(queue));
    MUST(clReleaseMemObject(out));
    MUST(clReleaseKernel(kernel));
    return status;
}

SCENE(pool)
{
    static cl_mem blocks[20];
    join(in, on);
    for (int i = 0; !round && i < 20; i++)
        blocks[i] = new_buffer(0, 64, NULL);
    clear(blocks[round % 20], NULL);
}

SCENE(cache_of_kernels)
{
    join(in, on);
    kernel_for(round);
}

SCENE(cache_of_binaries)
{
    join(in, on);
    cl_kernel built = kernel_for(round);
    cl_program program;
    size_t size;
    MUST(clGetKernelInfo(built, CL_KERNEL_PROGRAM, sizeof program, &program, NULL));
    MUST(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    unsigned char *binary = malloc(size);
    MUST(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    MUST(clReleaseKernel(built));
    program = clCreateProgramWithBinary(context, 1, &device, &size, (void *)&binary, NULL, NULL);
    free(binary);
    MUST(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    MUST(clReleaseKernel(clCreateKernel(program, "set", NULL)));
}

SCENE(stock_of_queues)
{
    join(in, on);
    for (int i = 0; !round && i < 64; i++)
        new_queue(0);
}

SCENE(retained_context)
{
    (void)on;
    if (!round)
        MUST(clRetainContext(in));
}

SCENE(staging_buffer)
{
    (void)round;
    join(in, on);
    cl_mem pinned = new_buffer(CL_MEM_ALLOC_HOST_PTR, 64, NULL);
    clEnqueueMapBuffer(queue, pinned, CL_TRUE, CL_MAP_WRITE, 0, 64, 0, NULL, NULL, NULL);
    MUST(clReleaseMemObject(pinned));
}

SCENE(lost_buffers)
{
    (void)round;
    join(in, on);
    clear(new_buffer(0, 64, NULL), NULL);
}

SCENE(lost_buffers_of_all_sizes)
{
    join(in, on);
    clear(new_buffer(0, 64 + 4 * (size_t)round, NULL), NULL);
}

SCENE(lost_kernels)
{
    (void)round;
    join(in, on);
    kernel_for(0);
}

SCENE(lost_programs)
{
    (void)round;
    join(in, on);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    MUST(clBuildProgram(program, 0, NULL, "-DVALUE=0", NULL, NULL));
    MUST(clReleaseKernel(clCreateKernel(program, "set", NULL)));
}

SCENE(lost_events)
{
    (void)round;
    join(in, on);
    cl_mem buffer = new_buffer(0, 64, NULL);
    clear(buffer, &(cl_event){0});
    MUST(clReleaseMemObject(buffer));
}

SCENE(lost_queues)
{
    (void)round;
    join(in, on);
    new_queue(0);
    MUST(launch(4));
}

SCENE(lost_contexts)
{
    (void)round;
    join(in, on);
    clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
}

SCENE(lost_sources)
{
    (void)round;
    join(in, on);
    clCreateProgramWithSource(context, 1, &source, NULL, NULL);
}

// The rest of the run is far longer than the part that leaks.
static void leak_early(Scene *scene, cl_context in, cl_command_queue on)
{
    for (int round = 0; round < 50; round++)
        scene(in, on, round);
    for (int i = 0; i < 2000; i++)
        MUST(clFinish(queue));
}

SCENE(buffers_lost_early)
{
    (void)round;
    leak_early(lost_buffers_of_all_sizes, in, on);
}

SCENE(queues_lost_early)
{
    (void)round;
    leak_early(lost_queues, in, on);
}

static cl_program fail_to_build(cl_context in, cl_command_queue on)
{
    join(in, on);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, "", NULL, NULL);
    MUST(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &(size_t){0}));
    return program;
}

SCENE(tried_build)
{
    (void)round;
    MUST(clReleaseProgram(fail_to_build(in, on)));
}

SCENE(second_build)
{
    (void)round;
    cl_program program = fail_to_build(in, on);
    MUST(clBuildProgram(program, 0, NULL, "-DVALUE=0", NULL, NULL));
    MUST(clReleaseKernel(clCreateKernel(program, "set", NULL)));
    MUST(clReleaseProgram(program));
}

SCENE(ignored_build)
{
    (void)round;
    cl_program program = fail_to_build(in, on);
    MUST(launch(4));
    clCreateKernel(program, "set", NULL);
    MUST(clReleaseProgram(program));
}

SCENE(abandoned_build)
{
    (void)round;
    fail_to_build(in, on);
    cl_mem buffer = new_buffer(0, 64, NULL);
    clear(buffer, NULL);
    MUST(clReleaseMemObject(buffer));
}

SCENE(build_with_fallback)
{
    tried_build(in, on, round);
    MUST(launch(4));
}

SCENE(smaller_allocation)
{
    (void)round;
    join(in, on);
    if (!clCreateBuffer(context, 0, (size_t)1 << 60, NULL, NULL))
        MUST(launch(4));
}

SCENE(smaller_group)
{
    (void)round;
    join(in, on);
    if (launch(1 << 20) != CL_SUCCESS)
        MUST(launch(4));
}

SCENE(tried_allocation)
{
    (void)on, (void)round;
    clCreateBuffer(in, 0, (size_t)1 << 60, NULL, NULL);
}

SCENE(tried_launch)
{
    (void)round;
    join(in, on);
    launch(1 << 20);
}

// After a refused launch, another kernel has `fallback` as its body. Then the output is read.
static void launch_another(cl_context in, cl_command_queue on, const char *fallback)
{
    join(in, on);
    int host[16] = {0};
    char text[128];
    snprintf(text, sizeof text, "kernel void other(global int *p) { %s }", fallback);
    cl_kernel kernels[] = {kernel_for(0), new_kernel(text, "other", "")};
    cl_mem out = new_buffer(0, sizeof host, host);
    for (int i = 0; i < 2; i++) {
        MUST(clSetKernelArg(kernels[i], 0, sizeof out, &out));
        clEnqueueNDRangeKernel(queue, kernels[i], 1, NULL, &(size_t){16},
                               &(size_t){i ? 4 : 1 << 20}, 0, NULL, NULL);
        MUST(clReleaseKernel(kernels[i]));
    }
    MUST(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof host, host, 0, NULL, NULL));
    MUST(clReleaseMemObject(out));
}

SCENE(other_kernel)
{
    (void)round;
    launch_another(in, on, "p[get_global_id(0)] *= 2;");
}

SCENE(ignored_launch)
{
    (void)round;
    launch_another(in, on, "");
}

SCENE(probe_and_crash)
{
    smaller_allocation(in, on, round);
    abort();
}

cl_mem bind_buffer(cl_context owner, size_t size)
{
    return clCreateBuffer(owner, 0, size, NULL, NULL);
}

cl_event bind_event(cl_context owner)
{
    return clCreateUserEvent(owner, NULL);
}

cl_command_queue bind_queue(cl_context owner, cl_device_id on)
{
    return clCreateCommandQueue(owner, on, 0, NULL);
}

cl_program bind_program(cl_context owner, const char *text)
{
    return clCreateProgramWithSource(owner, 1, &text, NULL, NULL);
}
#else
int main(int count, char **words)
{
    if (count != 3)
        return 2;
    set_up();
    if (strcmp(words[1], "binding") == 0) {
        bind_buffer(context, 0);
        bind_buffer(context, 64);
        bind_event(context);
        bind_queue(context, device);
        bind_program(context, "kernel void k(void) {}");
    } else if (strcmp(words[1], "own") == 0) {
        clCreateBuffer(context, 0, 0, NULL, NULL);
        new_buffer(0, 64, NULL);
    } else {
        Scene *scene = dlsym(RTLD_DEFAULT, words[1]);
        for (int round = 0; round < atoi(words[2]); round++)
            scene(context, queue, round);
    }
    return tear_down();
}
#endif
