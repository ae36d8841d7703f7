// Short hands for programs that hold many small scenes, of which the command line picks one:
// PROGRAM SCENE faulty|mended
#pragma once

#include "case.h"
#include <stdbool.h>

enum { ITEMS = 64, BYTES = ITEMS * sizeof(int) };

typedef struct {
    const char *name;
    void (*play)(void);
} Scene;

static bool faulty;
static int host[4 * ITEMS];
static cl_command_queue other;

// What these make is released after the scene.
static cl_mem made_memory[16];
static cl_kernel made_kernels[4];
static size_t memory_count, kernel_count;

static inline cl_mem keep(cl_mem memory)
{
    return made_memory[memory_count++] = memory;
}

static inline cl_mem zeros(void)
{
    return keep(new_buffer(0, BYTES, host));
}

static inline cl_mem blank(void)
{
    return keep(new_buffer(0, BYTES, NULL));
}

static inline cl_mem part_of(cl_mem whole, size_t origin, size_t size)
{
    return keep(clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                  &(cl_buffer_region){origin, size}, NULL));
}

// 8 by 8 floats.
static inline cl_mem picture(cl_mem_flags flags)
{
    return keep(clCreateImage2D(context, flags, one_float_a_pixel(), 8, 8, 0,
                                flags & CL_MEM_COPY_HOST_PTR ? host : NULL, NULL));
}

// The kernel `k` of a source in which `I` is the global id, with its first arguments set.
static inline cl_kernel kernel_on(const char *source, cl_mem first, cl_mem second)
{
    cl_kernel kernel = new_kernel(source, "k", "-DI=((int)get_global_id(0))");
    if (first)
        MUST(clSetKernelArg(kernel, 0, sizeof first, &first));
    if (second)
        MUST(clSetKernelArg(kernel, 1, sizeof second, &second));
    return made_kernels[kernel_count++] = kernel;
}

static inline void launch(cl_command_queue on, cl_kernel kernel, size_t first, size_t count)
{
    clEnqueueNDRangeKernel(on, kernel, 1, &first, &count, NULL, 0, NULL, NULL);
}

static inline void download(cl_command_queue on, cl_mem memory, size_t offset, size_t size)
{
    clEnqueueReadBuffer(on, memory, CL_TRUE, offset, size, host, 0, NULL, NULL);
}

static inline int play(const Scene *scenes, int argc, char **argv)
{
    while (argc == 3 && scenes->name && strcmp(scenes->name, argv[1]) != 0)
        scenes++;
    if (argc != 3 || !scenes->name)
        return 2;
    faulty = strcmp(argv[2], "faulty") == 0;
    set_up();
    other = new_queue(0);
    scenes->play();
    MUST(clFinish(queue));
    MUST(clFinish(other));
    while (kernel_count)
        MUST(clReleaseKernel(made_kernels[--kernel_count]));
    while (memory_count)
        MUST(clReleaseMemObject(made_memory[--memory_count]));
    MUST(clReleaseCommandQueue(other));
    return tear_down();
}

#define SCENE(name) \
    {               \
#name, name \
    }
