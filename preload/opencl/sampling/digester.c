// Builds and launches the kernels of digest.cl.
#include "preload/opencl/sampling/digester.h"

#include "preload/core/debug.h"
#include "preload/core/peek.h"
#include "preload/opencl/calls/own_objects.h"
#include "preload/opencl/sampling/buffer_images.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <utlist.h>

static const char source[] = {
#include "preload/opencl/sampling/digest.cl.h"
    0};

// The parts of this many digests stay on the device.
enum { KEPT_DIGESTS = 16 };

// How the work is divided. On a CPU each core reads contiguous stretches with wide vectors. On a
// GPU neighbouring work-items read neighbouring words.
struct shape {
    unsigned lanes, group, groups_per_unit;
    size_t least_stretch; // in bytes: less is not worth a group
};
static const struct shape for_processors = {4, 1, 16, 128 << 10},
                          for_others = {2, 128, 8, 16 << 10};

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
    struct scratch output; // a sample and a digest, and then the parts of each kept digest
    struct scratch copy;
    uint64_t tickets[KEPT_DIGESTS], last_ticket;
    unsigned next_place; // among the kept digests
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
    char options[128];
    snprintf(options, sizeof options, "-w -DLANES=%u -DHALVES=%u -DGROUP=%u -DSAMPLE_WORDS=%u",
             shape->lanes, 2 * shape->lanes, shape->group, WORDS_FOR(settings.sample_bytes));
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
    clear_scratch(&digester->output);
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

#define SET(kernel, index, value) \
    (DRIVER.clSetKernelArg(kernel, index, sizeof(value), &(value)) == CL_SUCCESS)

// How one buffer is cut into parts, and where their digests go.
struct division {
    cl_ulong stretch; // the bytes of each part
    cl_uint count;
    cl_uint place; // of the first, in the output
};

static bool launch(struct digester *digester, struct chain *chain, cl_kernel kernel,
                   const struct memory_argument *argument, const struct division *division,
                   size_t groups)
{
    cl_ulong size = argument->bytes;
    size_t local = digester->program->shape->group, global = groups * local;
    return (argument->memory.kind == TRACE_memory_svm
                ? argument->memory.functions.set_argument(kernel, 0, argument->handle) == CL_SUCCESS
                : SET(kernel, 0, argument->handle)) &&
           SET(kernel, 1, size) && SET(kernel, 2, digester->output.buffer) &&
           SET(kernel, 3, division->place) && SET(kernel, 4, division->count) &&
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

static size_t result_bytes(void)
{
    return WORDS_FOR(settings.sample_bytes) * sizeof(uint64_t) + sizeof(struct trace_digest_words);
}

static struct division divide(const struct program *program, size_t bytes)
{
    size_t row = sizeof(uint64_t) * program->shape->lanes * program->shape->group;
    size_t count = MIN(howmany(MAX(bytes, 1), program->shape->least_stretch), program->max_groups);
    size_t stretch = roundup(howmany(MAX(bytes, 1), count), row);
    return (struct division){stretch, (cl_uint)howmany(MAX(bytes, 1), stretch), 0};
}

// Returns the place of the kept parts, or else the oldest, with all bytes counting as changed.
static unsigned claim_place(struct digester *digester, struct kept_parts *kept)
{
    unsigned place = 0;
    while (place < KEPT_DIGESTS && (!kept->ticket || digester->tickets[place] != kept->ticket))
        place++;
    if (place == KEPT_DIGESTS) {
        place = digester->next_place++ % KEPT_DIGESTS;
        kept_parts_note_change(kept, 0, SIZE_MAX);
    }
    kept->ticket = digester->tickets[place] = ++digester->last_ticket;
    return place;
}

static bool make_digest(struct digester *digester, struct chain *chain,
                        struct memory_argument argument, struct kept_parts *kept)
{
    const struct program *program = digester->program;
    struct division division = divide(program, argument.bytes);
    size_t parts = program->max_groups * (chain->in_order ? KEPT_DIGESTS : 1);
    if (!reserve(&digester->output, chain->context,
                 result_bytes() + parts * sizeof(struct trace_digest_words)) ||
        !make_readable(digester, chain, &argument))
        return false;
    cl_uint first = 0, last = division.count - 1;
    if (chain->in_order && division.count > 1) {
        division.place = (cl_uint)(claim_place(digester, kept) * program->max_groups);
        first = (cl_uint)MIN(kept->changed_begin / division.stretch, last);
        last = (cl_uint)MIN(
            MAX(howmany(MIN(kept->changed_end, argument.bytes), division.stretch), first + 1) - 1,
            last);
    }
    kept->changed_begin = kept->changed_end = 0;
    return SET(digester->parts_kernel, 5, division.stretch) &&
           SET(digester->parts_kernel, 6, first) &&
           launch(digester, chain, digester->parts_kernel, &argument, &division,
                  last - first + 1) &&
           (division.count == 1 ||
            launch(digester, chain, digester->whole_kernel, &argument, &division, 1));
}

bool digester_run(struct digester *digester, struct chain *chain,
                  const struct memory_argument *argument, struct kept_parts *kept, uint64_t *words)
{
    pthread_mutex_lock(&digester->mutex);
    bool is_enqueued = make_digest(digester, chain, buffer_images_unwrap(*argument), kept) &&
                       CHAIN_ENQUEUE(chain, clEnqueueReadBuffer, digester->output.buffer, CL_FALSE,
                                     0, result_bytes(), words);
    if (!is_enqueued)
        *kept = (struct kept_parts){0};
    // In an out-of-order queue the next launch's digests may run at the same time.
    if (!chain->in_order) {
        clear_scratch(&digester->output);
        clear_scratch(&digester->copy);
        memset(digester->tickets, 0, sizeof digester->tickets);
    }
    pthread_mutex_unlock(&digester->mutex);
    return is_enqueued;
}
