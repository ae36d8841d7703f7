// Follows allocations, and under --guard gives them their zones.
#include "preload/cuda/allocations.h"

#include "preload/core/lookup_cache.h"
#include "preload/core/peek.h"
#include "preload/core/spans.h"
#include "preload/cuda/host_copies.h"
#include "preload/cuda/sampling.h"
#include "preload/cuda/slots.h"
#include "preload/cuda/streams.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FREED = 16384 };

// OpenCL's bit for memory that the host changes with no command.
#define FINE_GRAIN (UINT64_C(1) << 10)

enum place { DEVICE, PITCHED, PINNED, REGISTERED, MANAGED, POOL, NAMED_POOL };

static struct spans live, freed, freed_in_pools;

static void describe(struct object *object, bool restated)
{
    const struct allocation *allocation = (const struct allocation *)object;
    EMIT(memory, OBJECT_FIELDS(object, restated), .kind = TRACE_memory_svm,
         .number = allocation->number, .size = allocation->size, .flags = allocation->flags,
         .host = WORD(object->handle));
}

static void clear(struct object *object)
{
    spans_remove(&live, WORD(object->handle));
    lookup_cache_invalidate();
}

static const struct object_class allocation_class = {
    .kind = TRACE_object_memory, .pass = CONTEXT_OBJECT_PASS, .describe = describe, .clear = clear};

static void *find_start(uint64_t address)
{
    return (void *)spans_find(&live, address);
}

uint64_t allocations_find_start(uint64_t address)
{
    return WORD(lookup_cached(address, find_start));
}

bool allocations_find(uint64_t address, struct allocation *copy)
{
    const void *base = lookup_cached(address, find_start);
    struct allocation *allocation = base ? registry_lock(base, TRACE_object_memory) : NULL;
    if (!allocation)
        return false;
    *copy = *allocation;
    registry_unlock(&allocation->base.object);
    return true;
}

// The driver keeps freed managed memory mapped, to hand it out again.
static bool is_mapped_by_driver(uint64_t address)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    bool is_found = false;
    for (char line[256], *rest; maps && !is_found && fgets(line, sizeof line, maps);)
        is_found = strstr(line, " /dev/nvidia-uvm") && strtoull(line, &rest, 16) <= address &&
                   address < strtoull(rest + 1, NULL, 16);
    if (maps)
        fclose(maps);
    return is_found;
}

// A pool never gives its addresses back. Any other freed address may by now be memory that the shim
// does not follow, so the driver and the kernel are asked.
uint64_t allocations_find_freed(uint64_t address)
{
    uint64_t base = spans_find(&freed_in_pools, address), word;
    if (base || !(base = spans_find(&freed, address)))
        return base;
    if (cuda.cuPointerGetAttribute(&word, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address) ==
            CUDA_ERROR_INVALID_VALUE &&
        (!peek_checked(&word, (const void *)address, 1).size || is_mapped_by_driver(address)))
        return base;
    spans_remove(&freed, base);
    return 0;
}

static void add(const struct cuda_call *call, uint64_t address, size_t size, uint64_t flags,
                bool has_zones)
{
    struct allocation *allocation =
        size ? contexts_new_object(call, &allocation_class, sizeof *allocation,
                                   (const void *)address)
             : NULL;
    if (!allocation)
        return;
    allocation->number = registry_next_buffer_number();
    allocation->flags = flags;
    allocation->size = size;
    allocation->has_zones = has_zones;
    spans_clear(&freed, address, size);
    spans_clear(&freed_in_pools, address, size);
    registry_add(&allocation->base.object);
    spans_add(&live, address, size);
}

// The parameters of all these calls begin with the address or the place to store it, and most then
// have a size. So one struct serves for all.
static void allocate(struct cuda_call *call)
{
    cuMemAlloc_v2_params *parameters = call->parameters;
    enum place place = call->handler->variant;
    bool *has_zones = HANDLER_STATE(bool, call);
    if (place == POOL || place == NAMED_POOL) {
        CUstream stream = place == POOL
                              ? ((cuMemAllocAsync_params *)call->parameters)->hStream
                              : ((cuMemAllocFromPoolAsync_params *)call->parameters)->hStream;
        if (streams_enter(call, stream))
            EMIT_CALL(call, command, .queue = WORD(call->stream), .kind = TRACE_command_allocate);
        return;
    }
    EMIT_CALL(call, call, .arguments = {&parameters->bytesize, place != PITCHED});
    *has_zones = settings.guards && place == DEVICE && parameters->bytesize - 1 < SIZE_MAX / 2;
    if (*has_zones)
        parameters->bytesize += (size_t)2 * ZONE_BYTES;
}

static void allocated(struct cuda_call *call)
{
    static const uint64_t flags[] = {
        [DEVICE] = TRACE_MEMORY_DEVICE,
        [PITCHED] = TRACE_MEMORY_DEVICE,
        [PINNED] = TRACE_MEMORY_PINNED | FINE_GRAIN,
        [REGISTERED] = TRACE_MEMORY_PINNED | FINE_GRAIN,
        [MANAGED] = TRACE_MEMORY_MANAGED | FINE_GRAIN,
        [POOL] = TRACE_MEMORY_STREAM_ORDERED,
        [NAMED_POOL] = TRACE_MEMORY_STREAM_ORDERED,
    };
    const cuMemAlloc_v2_params *parameters = call->parameters;
    const cuMemAllocPitch_v2_params *pitched = call->parameters;
    enum place place = call->handler->variant;
    bool has_zones = *HANDLER_STATE(bool, call);
    // What a capture allocates belongs to its graph.
    if (call->status != CUDA_SUCCESS || (place >= POOL && !call->stream))
        return;
    size_t size = place == PITCHED ? *pitched->pPitch * pitched->Height : parameters->bytesize;
    if (has_zones) {
        *parameters->dptr += ZONE_BYTES;
        size -= (size_t)2 * ZONE_BYTES;
    }
    add(call, place == REGISTERED ? WORD(parameters->dptr) : *parameters->dptr, size, flags[place],
        has_zones);
}

// Remembers a freed allocation, so that a later use of it can be recorded as such. Only the latest
// are kept, as in the reader of the trace.
static void remember_freed(const struct allocation *allocation)
{
    static _Atomic uint64_t addresses[MAX_FREED], count;
    uint64_t address = WORD(allocation->base.object.handle);
    uint64_t oldest = atomic_exchange(&addresses[count++ % MAX_FREED], address);
    spans_remove(&freed, oldest);
    spans_remove(&freed_in_pools, oldest);
    if (!(allocation->flags & TRACE_MEMORY_PINNED))
        spans_add(allocation->flags & TRACE_MEMORY_STREAM_ORDERED ? &freed_in_pools : &freed,
                  address, allocation->size);
}

// Before the driver, after which the address may at once be another allocation's.
static void deallocate(struct cuda_call *call)
{
    cuMemFreeAsync_params *parameters = call->parameters;
    uint64_t address = parameters->dptr;
    struct allocation allocation;
    bool is_live =
        allocations_find(address, &allocation) && WORD(allocation.base.object.handle) == address;
    // The driver refuses to free device memory as the host's.
    if (is_live && call->handler->variant == PINNED && !(allocation.flags & TRACE_MEMORY_PINNED)) {
        cuda_call_record(call);
        return;
    }
    if (is_live && allocation.has_zones)
        parameters->dptr -= ZONE_BYTES;
    bool is_command = call->handler->variant == POOL && streams_enter(call, parameters->hStream);
    // The trace may still have an older object at an address that is not followed.
    if (!is_live && (!address || allocations_find_freed(address) != address) &&
        call->handler->variant != PINNED) {
        cuda_call_record(call);
        return;
    }
    struct object *object = registry_lock((const void *)address, TRACE_object_memory);
    if (is_command) {
        EMIT_CALL(call, command, .queue = WORD(call->stream), .kind = TRACE_command_free,
                  .objects = {&address, 1});
    } else if (call->recorded) {
        EMIT(lent, .handle = address); // to the graph that is being captured
    } else {
        *HANDLER_STATE(struct copy_position, call) = host_copies_position(call->context);
        EMIT_CALL(call, release, .handle = address);
        call->has_return = is_live && !(allocation.flags & TRACE_MEMORY_STREAM_ORDERED);
    }
    if (!object)
        return;
    object->references = 0;
    registry_unlock_and_collect(object);
    if (is_live && (is_command || call->handler->variant != POOL))
        remember_freed(&allocation);
}

// Freeing other than stream-ordered memory waits for the device.
static void deallocated(struct cuda_call *call)
{
    if (!call->has_return)
        return;
    if (call->status == CUDA_SUCCESS)
        host_copies_complete(*HANDLER_STATE(struct copy_position, call));
    sampling_collect(true);
}

static void range_queried(struct cuda_call *call)
{
    const cuMemGetAddressRange_v2_params *parameters = call->parameters;
    struct allocation allocation;
    if (call->status != CUDA_SUCCESS || !allocations_find(parameters->dptr, &allocation) ||
        !allocation.has_zones)
        return;
    if (parameters->pbase)
        *parameters->pbase = WORD(allocation.base.object.handle);
    if (parameters->psize)
        *parameters->psize = allocation.size;
}

// Another process may write it from now on.
static void exported(struct cuda_call *call)
{
    const cuIpcGetMemHandle_params *parameters = call->parameters;
    struct allocation *allocation =
        registry_lock((const void *)parameters->dptr, TRACE_object_memory);
    if (!allocation)
        return;
    allocation->flags |= FINE_GRAIN;
    EMIT_CALL(call, command, .kind = TRACE_command_opaque, .objects = {&parameters->dptr, 1});
    registry_unlock(&allocation->base.object);
}

// An IPC handle leads to the start of the front zone, assuming that the process which made it also
// runs under --guard.
static void imported(struct cuda_call *call)
{
    if (settings.guards && call->status == CUDA_SUCCESS)
        *((cuIpcOpenMemHandle_v2_params *)call->parameters)->pdptr += ZONE_BYTES;
}

static void close_import(struct cuda_call *call)
{
    if (settings.guards)
        ((cuIpcCloseMemHandle_params *)call->parameters)->dptr -= ZONE_BYTES;
}

const struct handler allocation_handlers[] = {
    {"cuMemAlloc_v2", allocate, allocated, DEVICE},
    {"cuMemAllocPitch_v2", allocate, allocated, PITCHED},
    {"cuMemAllocManaged", allocate, allocated, MANAGED},
    {"cuMemAllocHost_v2", allocate, allocated, PINNED},
    {"cuMemHostAlloc", allocate, allocated, PINNED},
    {"cuMemHostRegister_v2", allocate, allocated, REGISTERED},
    {"cuMemAllocAsync", allocate, allocated, POOL},
    {"cuMemAllocFromPoolAsync", allocate, allocated, NAMED_POOL},
    {"cuMemFree_v2", deallocate, deallocated, DEVICE},
    {"cuMemFreeHost", deallocate, deallocated, PINNED},
    {"cuMemHostUnregister", deallocate, deallocated, PINNED},
    {"cuMemFreeAsync", deallocate, deallocated, POOL},
    {"cuMemGetAddressRange_v2", NULL, range_queried, 0},
    {"cuIpcGetMemHandle", exported, NULL, 0},
    {"cuIpcOpenMemHandle*", NULL, imported, 0},
    {"cuIpcCloseMemHandle", close_import, NULL, 0},
    {0},
};
