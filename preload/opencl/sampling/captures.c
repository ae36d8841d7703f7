// Reads each argument into memory of its own, and writes that to the trace as soon as it is there.
//
// Unlike samples, these reads have callbacks. So a large input is gone before the output comes, is
// in the trace before a kernel that crashes, and outlives a queue that is released too early.
#include "preload/opencl/sampling/captures.h"

#include "preload/core/capture_limit.h"
#include "preload/core/settings.h"
#include "preload/opencl/calls/kernels.h"
#include "preload/opencl/calls/own_objects.h"
#include "preload/opencl/sampling/buffer_images.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { DETOUR_BYTES = 16 << 20 };

// Which argument of which launch, and when.
struct place {
    uint32_t tid, seq, argument;
    enum trace_moment_kind moment;
};

#define PLACE_FIELDS(place)                                                 \
    .call_tid = (place).tid, .call = (place).seq, .moment = (place).moment, \
    .argument = (place).argument

struct piece {
    struct cargo cargo;
    struct place place;
    atomic_uint references; // the cargo's and the callback's
    lock_t lock;
    uint64_t *words; // NULL once written
    size_t size;
    bool is_whole; // the driver took all of its reads
};

static _Thread_local bool is_within_limit; // of the launch that this thread is in

static void tell(struct place place, enum trace_capture_kind kind, struct trace_list numbers)
{
    EMIT(capture, PLACE_FIELDS(place), .kind = kind, .numbers = numbers, .prefix = "");
}

static struct place place_of(const struct chain *chain, uint32_t argument)
{
    return (struct place){chain->sampling->tid, chain->sampling->seq, argument, chain->moment};
}

// The lock makes a wait of the program's return only once the callback has written all.
static void settle(struct piece *piece, bool is_read)
{
    lock_take(&piece->lock);
    for (size_t offset = 0; piece->words && is_read && offset < piece->size;
         offset += TRACE_BYTES_CHUNK) {
        EMIT(contents, PLACE_FIELDS(piece->place), .offset = offset, .size = piece->size,
             .sample = trace_chunk_at(piece->words, piece->size, offset));
    }
    if (piece->words)
        munmap(piece->words, piece->size);
    piece->words = NULL;
    lock_drop(&piece->lock);
}

static void unload(struct cargo *cargo, const struct sampling *sampling)
{
    struct piece *piece = (struct piece *)cargo;
    settle(piece, piece->is_whole);
    if (!sampling->is_true)
        tell(piece->place, TRACE_capture_disturbed, (struct trace_list){0});
}

// Words that were never settled stay, as a read may yet fill them.
static void drop(struct cargo *cargo)
{
    struct piece *piece = (struct piece *)cargo;
    if (--piece->references == 0)
        free(piece);
}

static void CL_CALLBACK on_read(cl_event event, cl_int status, void *piece)
{
    (void)event;
    settle(piece, status == CL_COMPLETE);
    drop(piece);
}

static bool read_buffer(struct chain *chain, cl_mem buffer, size_t size, void *to)
{
    chain_prepare(chain, true);
    return chain_extend(chain, DRIVER.clEnqueueReadBuffer(chain->command->queue, buffer, CL_FALSE,
                                                          0, size, to, CHAIN_LINK(chain)));
}

// For memory that the host may not read.
static bool read_by_detour(struct chain *chain, const struct bound *bound, size_t size, char *to)
{
    bool is_image = bound->memory.kind == TRACE_memory_image;
    size_t step = is_image || size < DETOUR_BYTES ? size : DETOUR_BYTES;
    cl_mem detour = own_buffer_new(chain->context, CL_MEM_READ_WRITE, step);
    bool is_taken = detour != NULL;
    for (size_t offset = 0; is_taken && offset < size; offset += step) {
        size_t length = size - offset < step ? size - offset : step;
        is_taken = (is_image ? chain_copy(chain, bound, detour)
                             : CHAIN_ENQUEUE(chain, clEnqueueCopyBuffer, (cl_mem)bound->handle,
                                             detour, offset, 0, length)) &&
                   read_buffer(chain, detour, length, to + offset);
    }
    own_buffer_release(detour);
    return is_taken;
}

// The last link has an event.
static bool read_whole(struct chain *chain, const struct bound *bound, size_t size, void *to)
{
    static const size_t origin[3];
    cl_command_queue queue = chain->command->queue;
    cl_mem memory = (cl_mem)bound->handle;
    if (bound->memory.kind == TRACE_memory_svm) {
        chain_prepare(chain, true);
        return chain_extend(chain, DRIVER.clEnqueueSVMMemcpy(queue, CL_FALSE, to, bound->handle,
                                                             size, CHAIN_LINK(chain)));
    }
    if (bound->memory.flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS))
        return read_by_detour(chain, bound, size, to);
    if (bound->memory.kind != TRACE_memory_image)
        return read_buffer(chain, memory, size, to);
    chain_prepare(chain, true);
    return chain_extend(chain, DRIVER.clEnqueueReadImage(queue, memory, CL_FALSE, origin,
                                                         bound->memory.image, 0, 0, to,
                                                         CHAIN_LINK(chain)));
}

// 0 where the argument may not be read.
static size_t size_of(const struct bound *bound)
{
    const size_t *image = bound->memory.image;
    if (bound->is_off_limits || bound->memory.kind == TRACE_memory_pipe)
        return 0;
    return bound->memory.kind == TRACE_memory_image
               ? image[IMAGE_WIDTH] * image[IMAGE_HEIGHT] * image[IMAGE_DEPTH] *
                     image[IMAGE_ELEMENT_SIZE]
               : bound->bytes;
}

static bool take(struct chain *chain, const struct bound *bound)
{
    size_t size = size_of(bound);
    struct piece *piece = malloc(sizeof *piece);
    // Such memory takes no room until it is filled, and is zero up to the end of its last word.
    void *words = piece
                      ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                      : MAP_FAILED;
    if (words == MAP_FAILED) {
        free(piece);
        return false;
    }
    *piece = (struct piece){.cargo = {.unload = unload, .free = drop},
                            .place = place_of(chain, bound->argument),
                            .references = 2,
                            .words = words,
                            .size = size};
    struct bound source = buffer_images_unwrap(*bound);
    piece->is_whole = read_whole(chain, &source, size, words);
    chain_load(chain, &piece->cargo);
    if (!piece->is_whole ||
        DRIVER.clSetEventCallback(chain->last, CL_COMPLETE, on_read, piece) != CL_SUCCESS)
        piece->references--;
    return piece->is_whole;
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
            tell(place_of(chain, i), TRACE_capture_sampler,
                 (struct trace_list){numbers, LENGTH(names)});
    }
}

static void describe_image(const struct chain *chain, const struct bound *bound)
{
    cl_mem_object_type type;
    if (DRIVER.clGetMemObjectInfo((cl_mem)bound->handle, CL_MEM_TYPE, sizeof type, &type, NULL) ==
        CL_SUCCESS)
        tell(place_of(chain, bound->argument), TRACE_capture_image,
             (struct trace_list){&(uint64_t){type}, 1});
}

static bool begin(const struct chain *chain)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < chain->bound_count; i++)
        bytes += 2 * size_of(&chain->bound[i]);
    if (!capture_limit_admits(chain->sampling->seq, bytes))
        return false;
    describe_samplers(chain);
    for (size_t i = 0; i < chain->bound_count; i++) {
        if (chain->bound[i].memory.kind == TRACE_memory_image)
            describe_image(chain, &chain->bound[i]);
    }
    return true;
}

static void ride(struct chain *chain)
{
    if (chain->moment == TRACE_moment_before)
        is_within_limit = begin(chain);
    for (size_t i = 0; is_within_limit && i < chain->bound_count; i++) {
        const struct bound *bound = &chain->bound[i];
        if (!size_of(bound) || !take(chain, bound))
            tell(place_of(chain, bound->argument),
                 size_of(bound) ? TRACE_capture_refused : TRACE_capture_off_limits,
                 (struct trace_list){0});
    }
}

static void miss(const struct call *launch)
{
    tell((struct place){.tid = recorder_thread()->writer.tid, .seq = launch->seq},
         TRACE_capture_unchained, (struct trace_list){0});
}

static bool wants(const char *kernel, uint64_t number)
{
    return filter_matches(&settings.captures, kernel, number);
}

const struct rider captures_rider = {.wants = wants, .ride = ride, .miss = miss};
