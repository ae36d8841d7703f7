// Reads each argument into memory of its own, and writes that to the trace as soon as it is there.
//
// Unlike those of samples, these reads have callbacks. So the memory for a large input is freed
// before the output arrives, the input is in the trace even if the kernel crashes, and a queue that
// is released early loses nothing.
#include "preload/opencl/sampling/captures.h"

#include "preload/core/capture_limit.h"
#include "preload/core/first_launches.h"
#include "preload/core/settings.h"
#include "preload/opencl/calls/kernels.h"
#include "preload/opencl/calls/launches.h"
#include "preload/opencl/calls/own_objects.h"
#include "preload/opencl/sampling/buffer_images.h"
#include "preload/opencl/sampling/launch_plan.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { STAGING_BYTES = 16 << 20, CALLBACK_POLLS = 100, POLL_MICROSECONDS = 1000 };

// Which argument of which launch, and when.
struct place {
    uint32_t tid, seq, argument;
    enum trace_moment_kind moment;
};

#define PLACE_FIELDS(place)                                                 \
    .call_tid = (place).tid, .call = (place).seq, .moment = (place).moment, \
    .argument = (place).argument

struct capture {
    struct pending_result result;
    struct place place;
    atomic_uint references; // the sampler's and the callback's
    lock_t lock;
    uint64_t *words; // NULL once written
    size_t size;
    bool is_whole; // the driver took all of its reads
};

static atomic_int awaited_callbacks, polls_left;
static _Thread_local bool is_within_limit; // of the launch that this thread is in

static void record(struct place place, enum trace_capture_kind kind, struct trace_list numbers)
{
    EMIT(capture, PLACE_FIELDS(place), .kind = kind, .numbers = numbers, .prefix = "");
}

static struct place place_of(const struct chain *chain, uint32_t argument)
{
    return (struct place){chain->sampling->tid, chain->sampling->seq, argument, chain->moment};
}

// The callback and the sampler both call this, and the first one writes. The lock keeps a wait of
// the program's from returning while the callback is still writing.
static void write_contents(struct capture *capture, bool is_read)
{
    lock_take(&capture->lock);
    for (size_t offset = 0; capture->words && is_read && offset < capture->size;
         offset += TRACE_BYTES_CHUNK) {
        EMIT(contents, PLACE_FIELDS(capture->place), .offset = offset, .size = capture->size,
             .sample = trace_chunk_at(capture->words, capture->size, offset));
    }
    if (capture->words)
        munmap(capture->words, capture->size);
    capture->words = NULL;
    lock_drop(&capture->lock);
}

static void write_result(struct pending_result *result, const struct sampling *sampling)
{
    struct capture *capture = (struct capture *)result;
    write_contents(capture, capture->is_whole);
    if (!sampling->is_valid)
        record(capture->place, TRACE_capture_disturbed, (struct trace_list){0});
}

// If the contents were never written their memory is not unmapped, as a read may still fill it.
static void unref(struct pending_result *result)
{
    struct capture *capture = (struct capture *)result;
    if (--capture->references == 0)
        free(capture);
}

static void CL_CALLBACK on_read(cl_event event, cl_int status, void *capture)
{
    (void)event;
    write_contents(capture, status == CL_COMPLETE);
    unref(capture);
    awaited_callbacks--;
}

// The reads of a released queue are written only by their callbacks. PoCL 7 runs those on a thread
// of its own, some time after the program's wait has returned, and drops them with the last
// context. So the waits that follow a queue's release give them a limited time.
static void allow_for_callbacks(struct queue *queue)
{
    (void)queue;
    polls_left = awaited_callbacks ? CALLBACK_POLLS : 0;
}

static void wait_for_callbacks(void)
{
    ISOLATED;
    while (awaited_callbacks && polls_left > 0 && polls_left-- > 0)
        usleep(POLL_MICROSECONDS);
}

static bool write_when_read(cl_event read, struct capture *capture)
{
    awaited_callbacks++;
    bool is_set = DRIVER.clSetEventCallback(read, CL_COMPLETE, on_read, capture) == CL_SUCCESS;
    awaited_callbacks -= !is_set;
    return is_set;
}

static bool read_buffer(struct chain *chain, cl_mem buffer, size_t size, void *to)
{
    chain_prepare(chain, true);
    return chain_extend(chain, DRIVER.clEnqueueReadBuffer(chain->command->queue, buffer, CL_FALSE,
                                                          0, size, to, CHAIN_LINK(chain)));
}

// For memory that the host may not read.
static bool read_through_copy(struct chain *chain, const struct memory_argument *argument,
                              size_t size, char *to)
{
    bool is_image = argument->memory.kind == TRACE_memory_image;
    size_t step = is_image || size < STAGING_BYTES ? size : STAGING_BYTES;
    cl_mem staging = own_buffer_new(chain->context, CL_MEM_READ_WRITE, step);
    bool is_taken = staging != NULL;
    for (size_t offset = 0; is_taken && offset < size; offset += step) {
        size_t length = size - offset < step ? size - offset : step;
        is_taken = (is_image ? chain_copy(chain, argument, staging)
                             : CHAIN_ENQUEUE(chain, clEnqueueCopyBuffer, (cl_mem)argument->handle,
                                             staging, offset, 0, length)) &&
                   read_buffer(chain, staging, length, to + offset);
    }
    own_buffer_release(staging);
    return is_taken;
}

// Enqueues reads of the whole argument. The last of them gets an event.
static bool read_whole(struct chain *chain, const struct memory_argument *argument, size_t size,
                       void *to)
{
    static const size_t origin[3];
    cl_command_queue queue = chain->command->queue;
    cl_mem memory = (cl_mem)argument->handle;
    if (argument->memory.kind == TRACE_memory_svm) {
        chain_prepare(chain, true);
        return chain_extend(chain,
                            argument->memory.functions.copy(queue, CL_FALSE, to, argument->handle,
                                                            size, CHAIN_LINK(chain)));
    }
    if (argument->memory.flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS))
        return read_through_copy(chain, argument, size, to);
    if (argument->memory.kind != TRACE_memory_image)
        return read_buffer(chain, memory, size, to);
    chain_prepare(chain, true);
    return chain_extend(chain, DRIVER.clEnqueueReadImage(queue, memory, CL_FALSE, origin,
                                                         argument->memory.image, 0, 0, to,
                                                         CHAIN_LINK(chain)));
}

// 0 where the argument may not be read.
static size_t size_of(const struct memory_argument *argument)
{
    const size_t *image = argument->memory.image;
    if (argument->is_unreadable || argument->memory.kind == TRACE_memory_pipe)
        return 0;
    return argument->memory.kind == TRACE_memory_image
               ? image[IMAGE_WIDTH] * image[IMAGE_HEIGHT] * image[IMAGE_DEPTH] *
                     image[IMAGE_ELEMENT_SIZE]
               : argument->bytes;
}

static bool take(struct chain *chain, const struct memory_argument *argument)
{
    size_t size = size_of(argument);
    struct capture *capture = malloc(sizeof *capture);
    // Such memory takes no room until it is filled, and is zero up to the end of its last word.
    void *words = capture
                      ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                      : MAP_FAILED;
    if (words == MAP_FAILED) {
        free(capture);
        return false;
    }
    *capture = (struct capture){.result = {.write = write_result, .free = unref},
                                .place = place_of(chain, argument->index),
                                .references = 2,
                                .words = words,
                                .size = size};
    struct memory_argument source = buffer_images_unwrap(*argument);
    capture->is_whole = read_whole(chain, &source, size, words);
    chain_add_result(chain, &capture->result);
    if (!capture->is_whole || !write_when_read(chain->last, capture))
        capture->references--;
    return capture->is_whole;
}

// The sampler that is this argument, or NULL.
static cl_sampler sampler_at(const struct argument *argument)
{
    struct object *object =
        argument->kind == TRACE_argument_bytes && argument->serial
            ? registry_lock((const void *)argument->words[0], TRACE_object_sampler)
            : NULL;
    if (!object)
        return NULL;
    cl_sampler sampler = object->serial == argument->serial ? (cl_sampler)object->handle : NULL;
    registry_unlock(object);
    return sampler;
}

static void describe_samplers(const struct chain *chain)
{
    static const cl_sampler_info names[] = {CL_SAMPLER_NORMALIZED_COORDS,
                                            CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE};
    struct kernel *kernel;
    for (uint32_t i = 0; (kernel = kernels_lock(chain->kernel)); i++) {
        // A copy, as no two objects are locked at once.
        bool is_past_end = i >= kernel->argument_count;
        struct argument argument = is_past_end ? (struct argument){0} : kernel->arguments[i];
        uint64_t word =
            argument.kind == TRACE_argument_bytes && argument.serial ? *argument.words : 0;
        argument.words = &word;
        registry_unlock(&kernel->object);
        if (is_past_end)
            return;
        cl_sampler sampler = sampler_at(&argument);
        uint64_t numbers[LENGTH(names)];
        size_t known = 0;
        for (cl_uint value; sampler && known < LENGTH(names) &&
                            DRIVER.clGetSamplerInfo(sampler, names[known], sizeof value, &value,
                                                    NULL) == CL_SUCCESS;)
            numbers[known++] = value;
        if (known == LENGTH(names))
            record(place_of(chain, i), TRACE_capture_sampler,
                   (struct trace_list){numbers, LENGTH(names)});
    }
}

static void describe_image(const struct chain *chain, const struct memory_argument *argument)
{
    cl_mem_object_type type;
    if (DRIVER.clGetMemObjectInfo((cl_mem)argument->handle, CL_MEM_TYPE, sizeof type, &type,
                                  NULL) == CL_SUCCESS)
        record(place_of(chain, argument->index), TRACE_capture_image,
               (struct trace_list){&(uint64_t){type}, 1});
}

static bool begin(const struct chain *chain)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < chain->argument_count; i++)
        bytes += 2 * size_of(&chain->arguments[i]);
    if (!capture_limit_admits(chain->sampling->seq, bytes))
        return false;
    describe_samplers(chain);
    for (size_t i = 0; i < chain->argument_count; i++) {
        if (chain->arguments[i].memory.kind == TRACE_memory_image)
            describe_image(chain, &chain->arguments[i]);
    }
    return true;
}

static void enqueue(struct chain *chain)
{
    if (chain->moment == TRACE_moment_before)
        is_within_limit = begin(chain);
    for (size_t i = 0; is_within_limit && i < chain->argument_count; i++) {
        const struct memory_argument *argument = &chain->arguments[i];
        if (!size_of(argument) || !take(chain, argument))
            record(place_of(chain, argument->index),
                   size_of(argument) ? TRACE_capture_refused : TRACE_capture_off_limits,
                   (struct trace_list){0});
    }
}

static void skip(const struct call *launch)
{
    record((struct place){.tid = recorder_thread()->writer.tid, .seq = launch->seq},
           TRACE_capture_unchained, (struct trace_list){0});
}

static struct trace_list sizes_of(const struct launch *launch, const size_t *sizes)
{
    return (struct trace_list){sizes, sizes && launch->dimensions <= 3 ? launch->dimensions : 0};
}

static bool wants(const struct launch *launch, const char *kernel, uint64_t number)
{
    return (settings.captures.count && trace_filter_matches(&settings.captures, kernel, number)) ||
           (settings.is_deep &&
            first_launches_choose(kernel, number, sizes_of(launch, launch->global),
                                  sizes_of(launch, launch->local)));
}

void captures_attach(void)
{
    static const struct launch_feature feature = {wants, enqueue, skip, .pause = NULL};
    if (!settings.captures.count && !settings.is_deep)
        return;
    launch_plan_add_feature(&feature);
    HOOKS_ADD(queue_released, allow_for_callbacks);
    HOOKS_ADD(collect, wait_for_callbacks);
    hooks.keeps_binaries = true;
}
