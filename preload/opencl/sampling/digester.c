// Builds and launches the kernels of digest.cl.
#include "preload/opencl/sampling/digester.h"

#include "preload/core/debug.h"
#include "preload/opencl/calls/own_objects.h"
#include "preload/opencl/sampling/buffer_images.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <utlist.h>

static const char source[] = {
#include "preload/opencl/sampling/digest.cl.h"
    0};

// How the work is divided. On a CPU each core reads one contiguous stretch with wide vectors. On a
// GPU neighbouring work-items read neighbouring words.
struct shape {
    unsigned lanes, group, groups_per_unit;
    size_t least_stretch; // in bytes: less is not worth a group
};
static const struct shape for_processors = {8, 1, 2, 128 << 10}, for_others = {2, 128, 8, 16 << 10};

struct program {
    cl_context context;
    cl_device_id device;
    cl_program handle;
    const struct shape *shape;
    size_t max_groups, users;
    struct program *prev, *next;
};

// Memory on the device, which grows as needed.
struct scratch {
    cl_mem buffer;
    size_t size;
};

struct digester {
    pthread_mutex_t mutex; // keeps another thread's digest from coming between this one's steps
    struct program *program;
    cl_kernel parts_kernel, whole_kernel;
    struct scratch parts, copy;
};

static pthread_mutex_t programs_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct program *programs;

static void build(struct program *program)
{
    cl_device_type type = 0;
    cl_uint units = 1;
    DRIVER.clGetDeviceInfo(program->device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    DRIVER.clGetDeviceInfo(program->device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units,
                           NULL);
    const struct shape *shape = type & CL_DEVICE_TYPE_CPU ? &for_processors : &for_others;
    program->shape = shape;
    program->max_groups = (size_t)(units ? units : 1) * shape->groups_per_unit;
    char options[64];
    snprintf(options, sizeof options, "-w -DLANES=%u -DHALVES=%u -DGROUP=%u", shape->lanes,
             2 * shape->lanes, shape->group);
    program->handle = own_program_build(program->context, program->device, source, options);
    if (!program->handle)
        debug_say(DEBUG_LOG, "the device's compiler refused the kernels that make digests");
}

static struct program *hold_program(cl_context context, cl_device_id device)
{
    pthread_mutex_lock(&programs_mutex);
    struct program *program = programs;
    while (program && (program->context != context || program->device != device))
        program = program->next;
    if (!program && (program = calloc(1, sizeof *program))) {
        *program = (struct program){.context = context, .device = device};
        build(program);
        DL_APPEND(programs, program);
    }
    if (program)
        program->users++;
    pthread_mutex_unlock(&programs_mutex);
    return program;
}

static void drop_program(struct program *program)
{
    pthread_mutex_lock(&programs_mutex);
    bool is_last = --program->users == 0;
    if (is_last)
        DL_DELETE(programs, program);
    pthread_mutex_unlock(&programs_mutex);
    if (is_last) {
        own_program_release(program->handle);
        free(program);
    }
}

struct digester *digester_open(cl_context context, cl_device_id device)
{
    struct digester *digester = calloc(1, sizeof *digester);
    if (!digester || !(digester->program = hold_program(context, device))) {
        free(digester);
        return NULL;
    }
    pthread_mutex_init(&digester->mutex, NULL);
    cl_program program = digester->program->handle;
    if (program) {
        digester->parts_kernel = DRIVER.clCreateKernel(program, "ldchecker_digest_parts", NULL);
        digester->whole_kernel = DRIVER.clCreateKernel(program, "ldchecker_digest_whole", NULL);
    }
    if (digester->parts_kernel && digester->whole_kernel)
        return digester;
    digester_close(digester);
    return NULL;
}

static void clear_scratch(struct scratch *scratch)
{
    own_buffer_release(scratch->buffer);
    *scratch = (struct scratch){0};
}

void digester_close(struct digester *digester)
{
    if (digester->parts_kernel)
        DRIVER.clReleaseKernel(digester->parts_kernel);
    if (digester->whole_kernel)
        DRIVER.clReleaseKernel(digester->whole_kernel);
    clear_scratch(&digester->parts);
    clear_scratch(&digester->copy);
    drop_program(digester->program);
    pthread_mutex_destroy(&digester->mutex);
    free(digester);
}

static bool reserve(struct scratch *scratch, cl_context context, size_t size)
{
    if (scratch->size < size) {
        clear_scratch(scratch);
        scratch->buffer = own_buffer_new(context, CL_MEM_READ_WRITE, size);
        scratch->size = scratch->buffer ? size : 0;
    }
    return scratch->buffer != NULL;
}

static bool launch(struct digester *digester, struct chain *chain, cl_kernel kernel,
                   const struct memory_argument *argument, size_t groups)
{
    cl_ulong size = argument->bytes;
    size_t local = digester->program->shape->group, global = groups * local;
    cl_int status = argument->memory.kind == TRACE_memory_svm
                        ? argument->memory.functions.set_argument(kernel, 0, argument->handle)
                        : DRIVER.clSetKernelArg(kernel, 0, sizeof(cl_mem), &argument->handle);
    return status == CL_SUCCESS &&
           DRIVER.clSetKernelArg(kernel, 1, sizeof size, &size) == CL_SUCCESS &&
           DRIVER.clSetKernelArg(kernel, 2, sizeof(cl_mem), &digester->parts.buffer) ==
               CL_SUCCESS &&
           CHAIN_ENQUEUE(chain, clEnqueueNDRangeKernel, kernel, 1, NULL, &global, &local);
}

// A kernel may not read a write-only buffer, and sees an image's pixels but not its bytes.
static bool make_readable(struct digester *digester, struct chain *chain,
                          struct memory_argument *argument)
{
    const struct memory *memory = &argument->memory;
    if (memory->kind != TRACE_memory_image && !(memory->flags & CL_MEM_WRITE_ONLY))
        return true;
    if (memory->kind == TRACE_memory_svm ||
        !reserve(&digester->copy, chain->context, argument->bytes) ||
        !chain_copy(chain, argument, digester->copy.buffer))
        return false;
    argument->handle = digester->copy.buffer;
    return true;
}

static bool make_digest(struct digester *digester, struct chain *chain,
                        struct memory_argument argument)
{
    const struct program *program = digester->program;
    size_t wanted = argument.bytes / program->shape->least_stretch + 1;
    cl_uint groups = (cl_uint)(wanted < program->max_groups ? wanted : program->max_groups);
    if (!reserve(&digester->parts, chain->context,
                 program->max_groups * sizeof(struct trace_digest_words)) ||
        !make_readable(digester, chain, &argument) ||
        !launch(digester, chain, digester->parts_kernel, &argument, groups))
        return false;
    return groups == 1 || (DRIVER.clSetKernelArg(digester->whole_kernel, 3, sizeof groups,
                                                 &groups) == CL_SUCCESS &&
                           launch(digester, chain, digester->whole_kernel, &argument, 1));
}

void digester_run(struct digester *digester, struct chain *chain,
                  const struct memory_argument *argument, struct trace_digest_words *result)
{
    pthread_mutex_lock(&digester->mutex);
    if (make_digest(digester, chain, buffer_images_unwrap(*argument)))
        CHAIN_ENQUEUE(chain, clEnqueueReadBuffer, digester->parts.buffer, CL_FALSE, 0,
                      sizeof *result, result);
    // In an out-of-order queue the next launch's digests may run at the same time.
    if (!chain->in_order) {
        clear_scratch(&digester->parts);
        clear_scratch(&digester->copy);
    }
    pthread_mutex_unlock(&digester->mutex);
}
