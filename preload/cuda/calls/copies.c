// Copies and sets, as the transfers of the trace.
#include "preload/cuda/calls/copies.h"

#include "preload/core/peek.h"
#include "preload/cuda/activity.h"
#include "preload/cuda/allocations.h"
#include "preload/cuda/host_copies.h"
#include "preload/cuda/sampling/sampling.h"
#include "preload/cuda/sampling/slots.h"
#include "preload/cuda/streams.h"

#include <string.h>

// The bits of a handler's variant. A set has the size of its element there instead of the sides.
enum { FROM_HOST = 1, FROM_DEVICE = 2, TO_HOST = 4, TO_DEVICE = 8, ELEMENT = 7, ASYNC = 16 };

struct end {
    CUmemorytype type; // unified, until it is resolved; an array has no address
    uint64_t address;
    size_t origin[3], row_pitch, slice_pitch;

    uint64_t handle; // of the allocation; 0 for none that is followed
    bool is_pinned;
    size_t room; // from the address to a guard zone; 0 where there is none
};

struct copy {
    struct end source, target;
    size_t region[3]; // in bytes, rows and slices
    bool has_shape;
    struct trace_bytes pattern;
};

// What is left to do after the call.
struct after_call {
    const void *host;
    size_t size;
    struct copy_position position;
};

// Finds what kind of memory an end is. The driver decides that by the address, even where the
// function's name says host.
static void resolve(struct end *end)
{
    struct allocation allocation;
    if (end->type == CU_MEMORYTYPE_ARRAY)
        return;
    if (allocations_find(end->address, &allocation)) {
        end->handle = WORD(allocation.base.object.handle);
        end->is_pinned = allocation.flags & TRACE_MEMORY_PINNED;
        end->room = allocation.has_zones ? end->handle + allocation.size - end->address : 0;
        end->type = end->is_pinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
    } else if (end->type != CU_MEMORYTYPE_HOST &&
               (end->handle = allocations_find_freed(end->address))) {
        end->type = CU_MEMORYTYPE_DEVICE;
    } else if (end->type != CU_MEMORYTYPE_DEVICE &&
               cuda.cuPointerGetAttribute(&end->type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                          end->address) != CUDA_SUCCESS) {
        end->type = CU_MEMORYTYPE_HOST;
    }
}

static bool is_host(const struct end *end)
{
    return end->type == CU_MEMORYTYPE_HOST;
}

// Host memory goes by its address, and device memory that is not followed is unknown.
static uint64_t handle_of(const struct end *end)
{
    return is_host(end) ? 0 : end->handle;
}

static uint64_t offset_of(const struct end *end)
{
    return is_host(end) ? end->address : end->handle ? end->address - end->handle : 0;
}

static const void *first_byte(const struct end *end)
{
    return (const void *)(end->address + end->origin[0] + end->origin[1] * end->row_pitch +
                          end->origin[2] * end->slice_pitch);
}

// By "API synchronization behavior" in CUDA's manual, taking each "may be synchronous" as that.
static uint8_t blocking_of(const struct copy *copy, bool is_async)
{
    const struct end *source = &copy->source, *target = &copy->target;
    if (copy->pattern.size)
        return !is_async && is_host(target);
    // From pageable memory, the call returns once the bytes are staged.
    if (!is_async && is_host(source) && !source->is_pinned && !is_host(target))
        return TRACE_BLOCKING_FOR_QUEUE;
    if (!is_async)
        return is_host(source) || is_host(target);
    if (is_host(target) && (is_host(source) || !target->is_pinned))
        return TRACE_BLOCKING_WHOLLY;
    return is_host(source) && !source->is_pinned ? TRACE_BLOCKING_FOR_SOURCE : TRACE_BLOCKING_NOT;
}

static struct trace_transfer describe(struct copy *copy, uint64_t shape[SHAPE_WORDS])
{
    struct end *source = &copy->source, *target = &copy->target;
    if (!copy->pattern.size)
        resolve(source);
    resolve(target);
    memcpy(shape, copy->region, sizeof copy->region);
    memcpy(shape + 3, source->origin, 5 * sizeof *shape);
    memcpy(shape + 8, target->origin, 5 * sizeof *shape);
    return (struct trace_transfer){.kind = copy->pattern.size ? TRACE_transfer_fill
                                           : is_host(source) == is_host(target)
                                               ? TRACE_transfer_copy
                                           : is_host(source) ? TRACE_transfer_write
                                                             : TRACE_transfer_read,
                                   .source = handle_of(source),
                                   .source_offset = offset_of(source),
                                   .target = handle_of(target),
                                   .target_offset = offset_of(target),
                                   .size = copy->has_shape ? 0 : copy->region[0],
                                   .shape = {shape, copy->has_shape ? SHAPE_WORDS : 0},
                                   .sample = copy->pattern};
}

// The call has entered its stream.
static void record(struct cuda_call *call, struct copy *copy)
{
    const struct end *source = &copy->source, *target = &copy->target;
    uint64_t words[WORDS_FOR(TRACE_MAX_SAMPLE_BYTES)], shape[SHAPE_WORDS];
    struct trace_transfer transfer = describe(copy, shape);
    transfer.function = call->function;
    transfer.site = WORD(call->site);
    transfer.queue = WORD(call->stream);
    transfer.blocking = blocking_of(copy, call->handler->variant & ASYNC);
    size_t size = copy->region[0];
    if (transfer.kind == TRACE_transfer_write && source->address)
        transfer.sample = (copy->has_shape || !target->handle ? peek_checked : peek)(
            words, first_byte(source), peek_sample_size(size));
    if (is_host(target))
        host_copies_overwrite(
            first_byte(target),
            copy->has_shape ? target->row_pitch * copy->region[1] * copy->region[2] : size);
    *HANDLER_STATE(struct after_call, call) =
        (struct after_call){transfer.kind == TRACE_transfer_read ? first_byte(target) : NULL, size,
                            host_copies_position(call->stream)};
    EMIT_CALL_FIELDS(call, transfer, transfer);
    call->has_return =
        transfer.blocking == TRACE_BLOCKING_WHOLLY || transfer.blocking == TRACE_BLOCKING_FOR_QUEUE;
    if (transfer.kind == TRACE_transfer_write && !transfer.blocking && transfer.sample.size)
        host_copies_defer(call, first_byte(source), size, &transfer.sample);
}

// `index` is that of the stream in an asynchronous call, which follows the plain call's parameters.
static void begin(struct cuda_call *call, struct copy *copy, size_t index)
{
    if (!streams_enter(call,
                       call->handler->variant & ASYNC ? ARGUMENT(CUstream, call, index) : NULL))
        return;
    record(call, copy);
    activity_expect(call);
}

static void end(struct cuda_call *call)
{
    const struct after_call *state = HANDLER_STATE(struct after_call, call);
    if (call->has_return)
        sampling_collect(true);
    if (call->status != CUDA_SUCCESS || !call->recorded)
        return;
    if (call->has_return)
        host_copies_complete(state->position);
    if (state->host && !call->has_return) {
        host_copies_defer(call, state->host, state->size, NULL);
    } else if (state->host) {
        call->read = state->host;
        call->read_size = state->size;
    }
}

// Under --guard, a copy that overruns its allocation could fit into the guard zone and succeed.
// This lengthens it past the zone, so that the driver refuses it as it would have.
static void keep_overrun_failing(const struct copy *copy, uint64_t *count, size_t unit)
{
    size_t size = copy->region[0];
    if ((copy->source.room && size > copy->source.room) ||
        (copy->target.room && size > copy->target.room))
        *count += ZONE_BYTES / unit;
}

static CUmemorytype type_of(unsigned variant, unsigned host, unsigned device)
{
    return variant & host     ? CU_MEMORYTYPE_HOST
           : variant & device ? CU_MEMORYTYPE_DEVICE
                              : CU_MEMORYTYPE_UNIFIED;
}

static void copy_bytes(struct cuda_call *call)
{
    unsigned variant = call->handler->variant;
    struct copy copy = {
        .source = {.type = type_of(variant, FROM_HOST, FROM_DEVICE), .address = call->words[1]},
        .target = {.type = type_of(variant, TO_HOST, TO_DEVICE), .address = call->words[0]},
        .region = {call->words[2]}};
    begin(call, &copy, 3);
    keep_overrun_failing(&copy, &call->words[2], 1);
}

static void copy_to_peer(struct cuda_call *call)
{
    struct copy copy = {.source = {.type = CU_MEMORYTYPE_DEVICE, .address = call->words[2]},
                        .target = {.type = CU_MEMORYTYPE_DEVICE, .address = call->words[0]},
                        .region = {call->words[4]}};
    begin(call, &copy, 5);
    keep_overrun_failing(&copy, &call->words[4], 1);
}

// A batch is recorded once the driver has taken it, as a call for each copy. Its attributes may let
// the source be read at any time, so a source is not watched. `variant` has the stream's index.
static void batch_copied(struct cuda_call *call)
{
    const uint64_t *targets = ARGUMENT(const uint64_t *, call, 0),
                   *sources = ARGUMENT(const uint64_t *, call, 1),
                   *sizes = ARGUMENT(const uint64_t *, call, 2);
    if (call->status != CUDA_SUCCESS ||
        !streams_enter(call, ARGUMENT(CUstream, call, call->handler->variant)))
        return;
    for (size_t i = 0; i < call->words[3]; i++) {
        struct copy copy = {.source = {.type = CU_MEMORYTYPE_UNIFIED, .address = sources[i]},
                            .target = {.type = CU_MEMORYTYPE_UNIFIED, .address = targets[i]},
                            .region = {sizes[i]}};
        uint64_t shape[SHAPE_WORDS];
        struct trace_transfer transfer = describe(&copy, shape);
        transfer.function = call->function;
        transfer.site = WORD(call->site);
        transfer.queue = WORD(call->stream);
        transfer.blocking = blocking_of(&copy, true);
        if (!transfer.blocking && is_host(&copy.source))
            transfer.blocking = TRACE_BLOCKING_FOR_SOURCE;
        if (is_host(&copy.target))
            host_copies_overwrite(first_byte(&copy.target), sizes[i]);
        EMIT_CALL_FIELDS(call, transfer, transfer);
        if (transfer.blocking == TRACE_BLOCKING_WHOLLY)
            EMIT(returned, .call = call->seq);
    }
}

#define END_OF(box, side, z, height)                                                           \
    (struct end)                                                                               \
    {                                                                                          \
        .type = (box)->side##MemoryType,                                                       \
        .address = (box)->side##MemoryType == CU_MEMORYTYPE_HOST ? WORD((box)->side##Host)     \
                                                                 : (box)->side##Device,        \
        .origin = {(box)->side##XInBytes, (box)->side##Y, z}, .row_pitch = (box)->side##Pitch, \
        .slice_pitch = (height) * (box)->side##Pitch                                           \
    }

static void copy_rectangle(struct cuda_call *call)
{
    const CUDA_MEMCPY2D *box = ARGUMENT(const CUDA_MEMCPY2D *, call, 0);
    if (box)
        begin(call,
              &(struct copy){END_OF(box, src, 0, 0),
                             END_OF(box, dst, 0, 0),
                             {box->WidthInBytes, box->Height, 1},
                             true,
                             {0}},
              1);
}

static struct copy from_box(const CUDA_MEMCPY3D *box)
{
    return (struct copy){END_OF(box, src, box->srcZ, box->srcHeight),
                         END_OF(box, dst, box->dstZ, box->dstHeight),
                         {box->WidthInBytes, box->Height, box->Depth},
                         true,
                         {0}};
}

// Also serves CUDA_MEMCPY3D_PEER, which differs only in having contexts where this has reserved
// fields.
static void copy_box(struct cuda_call *call)
{
    if (!call->words[0])
        return;
    struct copy copy = from_box(ARGUMENT(const CUDA_MEMCPY3D *, call, 0));
    begin(call, &copy, 1);
}

// A graph has each copy as a box, also one of a single row.
void copies_describe_box(const CUDA_MEMCPY3D *box, struct trace_transfer *transfer,
                         struct transfer_lists *lists)
{
    struct copy copy = from_box(box);
    if (box->Height <= 1 && box->Depth <= 1) {
        copy.has_shape = false;
        copy.source.address = WORD(first_byte(&copy.source));
        copy.target.address = WORD(first_byte(&copy.target));
    }
    *transfer = describe(&copy, lists->shape);
}

// The value is of 1, 2 or 4 bytes. One row needs no pitch.
static struct copy from_set(const CUDA_MEMSET_NODE_PARAMS *set, uint64_t *pattern)
{
    *pattern = set->value & ~(UINT64_MAX << 8 * (set->elementSize & ELEMENT));
    return (struct copy){
        .target = {.type = CU_MEMORYTYPE_DEVICE, .address = set->dst, .row_pitch = set->pitch},
        .region = {set->width * set->elementSize, set->height, 1},
        .has_shape = set->height != 1,
        .pattern = {pattern, set->elementSize & ELEMENT}};
}

void copies_describe_set(const CUDA_MEMSET_NODE_PARAMS *set, struct trace_transfer *transfer,
                         struct transfer_lists *lists)
{
    struct copy copy = from_set(set, &lists->pattern);
    *transfer = describe(&copy, lists->shape);
}

static void set_bytes(struct cuda_call *call)
{
    uint64_t pattern;
    struct copy copy =
        from_set(&(CUDA_MEMSET_NODE_PARAMS){call->words[0], 0, ARGUMENT(unsigned, call, 1),
                                            call->handler->variant & ELEMENT, call->words[2], 1},
                 &pattern);
    begin(call, &copy, 3);
    keep_overrun_failing(&copy, &call->words[2], copy.pattern.size);
}

static void set_rectangle(struct cuda_call *call)
{
    uint64_t pattern;
    struct copy copy = from_set(&(CUDA_MEMSET_NODE_PARAMS){call->words[0], call->words[1],
                                                           ARGUMENT(unsigned, call, 2),
                                                           call->handler->variant & ELEMENT,
                                                           call->words[3], call->words[4]},
                                &pattern);
    begin(call, &copy, 5);
}

#define BOTH(plain, async, before, variant)   \
    {plain, before, end, variant},            \
    {                                         \
        async, before, end, (variant) | ASYNC \
    }
const struct handler copy_handlers[] = {
    BOTH("cuMemcpy", "cuMemcpyAsync", copy_bytes, 0),
    BOTH("cuMemcpyHtoD_v2", "cuMemcpyHtoDAsync_v2", copy_bytes, FROM_HOST | TO_DEVICE),
    BOTH("cuMemcpyDtoH_v2", "cuMemcpyDtoHAsync_v2", copy_bytes, FROM_DEVICE | TO_HOST),
    BOTH("cuMemcpyDtoD_v2", "cuMemcpyDtoDAsync_v2", copy_bytes, FROM_DEVICE | TO_DEVICE),
    BOTH("cuMemcpyPeer", "cuMemcpyPeerAsync", copy_to_peer, 0),
    BOTH("cuMemcpy2D_v2", "cuMemcpy2DAsync_v2", copy_rectangle, 0),
    {"cuMemcpy2DUnaligned_v2", copy_rectangle, end, 0},
    BOTH("cuMemcpy3D_v2", "cuMemcpy3DAsync_v2", copy_box, 0),
    BOTH("cuMemcpy3DPeer", "cuMemcpy3DPeerAsync", copy_box, 0),
    {"cuMemcpyBatchAsync", NULL, batch_copied, 8},
    {"cuMemcpyBatchAsync_v2", NULL, batch_copied, 7},
    BOTH("cuMemsetD8_v2", "cuMemsetD8Async", set_bytes, 1),
    BOTH("cuMemsetD16_v2", "cuMemsetD16Async", set_bytes, 2),
    BOTH("cuMemsetD32_v2", "cuMemsetD32Async", set_bytes, 4),
    BOTH("cuMemsetD2D8_v2", "cuMemsetD2D8Async", set_rectangle, 1),
    BOTH("cuMemsetD2D16_v2", "cuMemsetD2D16Async", set_rectangle, 2),
    BOTH("cuMemsetD2D32_v2", "cuMemsetD2D32Async", set_rectangle, 4),
    {0},
};
