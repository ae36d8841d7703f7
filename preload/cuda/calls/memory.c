// Allocations and frees. Under --guard, gives allocations their zones.
#include "preload/cuda/host_copies.h"
#include "preload/cuda/sampling/sampling.h"
#include "preload/cuda/sampling/slots.h"
#include "preload/cuda/streams.h"

enum place { DEVICE, PITCHED, PINNED, REGISTERED, MANAGED, POOL, NAMED_POOL };

// These calls begin with the address or the place to store it, and most then have a size.
static void allocate(struct cuda_call *call)
{
    enum place place = call->handler->variant;
    uint64_t *size = &call->words[1];
    bool *has_zones = HANDLER_STATE(bool, call);
    if (place == POOL || place == NAMED_POOL) {
        if (streams_enter(call, ARGUMENT(CUstream, call, place == POOL ? 2 : 3)))
            EMIT_CALL(call, command, .queue = WORD(call->stream), .kind = TRACE_command_allocate);
        return;
    }
    EMIT_CALL(call, call, .arguments = {size, place != PITCHED});
    *has_zones = settings.guards && place == DEVICE && *size - 1 < SIZE_MAX / 2;
    if (*has_zones)
        *size += (size_t)2 * ZONE_BYTES;
}

static void allocated(struct cuda_call *call)
{
    static const uint64_t flags[] = {
        [DEVICE] = TRACE_MEMORY_DEVICE,
        [PITCHED] = TRACE_MEMORY_DEVICE,
        [PINNED] = TRACE_MEMORY_PINNED | MEMORY_FINE_GRAIN,
        [REGISTERED] = TRACE_MEMORY_PINNED | MEMORY_FINE_GRAIN,
        [MANAGED] = TRACE_MEMORY_MANAGED | MEMORY_FINE_GRAIN,
        [POOL] = TRACE_MEMORY_STREAM_ORDERED,
        [NAMED_POOL] = TRACE_MEMORY_STREAM_ORDERED,
    };
    enum place place = call->handler->variant;
    bool has_zones = *HANDLER_STATE(bool, call);
    if (call->status != CUDA_SUCCESS)
        return;
    uint64_t *address = place == REGISTERED ? &call->words[0] : ARGUMENT(uint64_t *, call, 0);
    size_t size = place == PITCHED ? *ARGUMENT(size_t *, call, 1) * call->words[3] : call->words[1];
    if (call->captured) {
        allocations_note_of_graph(*address, size);
        return;
    }
    if (has_zones) {
        *address += ZONE_BYTES;
        size -= (size_t)2 * ZONE_BYTES;
    }
    struct allocation *allocation = allocations_new(call, *address, size, flags[place]);
    if (!allocation)
        return;
    allocation->has_zones = has_zones;
    if (place >= POOL)
        allocation->flags |= allocations_ask_kind(*address);
    allocations_add(allocation);
}

// Before the driver, after which the address may at once be another allocation's.
static void deallocate(struct cuda_call *call)
{
    uint64_t address = call->words[0];
    enum place place = call->handler->variant;
    struct allocation allocation;
    bool is_live =
        allocations_find(address, &allocation) && allocation_start(&allocation) == address;
    // The driver refuses to free device memory as the host's, and a variable or a mapping at all.
    if (is_live && ((place == PINNED && !(allocation.flags & TRACE_MEMORY_PINNED)) ||
                    allocation.flags & (TRACE_MEMORY_VARIABLE | TRACE_MEMORY_VIRTUAL))) {
        cuda_call_record(call);
        return;
    }
    if (is_live && allocation.has_zones)
        call->words[0] -= ZONE_BYTES;
    if (place == POOL && !streams_enter(call, ARGUMENT(CUstream, call, 1)))
        return;
    // The trace may still have an older object at an address that is not followed.
    if (!is_live && (!address || allocations_find_freed(address) != address) && place != PINNED) {
        cuda_call_record(call);
        return;
    }
    if (place == POOL) {
        EMIT_CALL(call, command, .queue = WORD(call->stream), .kind = TRACE_command_free,
                  .objects = {&address, 1});
    } else {
        *HANDLER_STATE(struct copy_position, call) = host_copies_position(call->context);
        EMIT_CALL(call, release, .handle = address);
        call->has_return = is_live && !(allocation.flags & TRACE_MEMORY_STREAM_ORDERED);
    }
    if (!is_live)
        return;
    allocations_remove(address);
    allocations_note_freed(&allocation);
    if (call->has_return)
        sampling_await_guesses(allocation.base.context);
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
    struct allocation allocation;
    if (!settings.guards || call->status != CUDA_SUCCESS ||
        !allocations_find(call->words[2], &allocation) || !allocation.has_zones)
        return;
    if (call->words[0])
        *ARGUMENT(uint64_t *, call, 0) = allocation_start(&allocation);
    if (call->words[1])
        *ARGUMENT(size_t *, call, 1) = allocation.size;
}

// Another process may write it from now on.
static void exported(struct cuda_call *call)
{
    uint64_t address = allocations_find_start(call->words[1]);
    struct allocation *allocation = registry_lock((const void *)address, TRACE_object_memory);
    if (!allocation)
        return;
    allocation->flags |= MEMORY_FINE_GRAIN;
    EMIT_CALL(call, command, .kind = TRACE_command_opaque, .objects = {&address, 1});
    registry_unlock(&allocation->base.object);
}

// An IPC handle leads to the start of the front zone, assuming that the process which made it also
// runs under --guard. The range is that of the exporter's allocation, zones and all.
static void imported(struct cuda_call *call)
{
    if (call->status != CUDA_SUCCESS)
        return;
    CUdeviceptr *address = ARGUMENT(CUdeviceptr *, call, 0), start;
    size_t size, zone = settings.guards && call->handler->variant == DEVICE ? ZONE_BYTES : 0;
    bool is_measured = cuda.cuMemGetAddressRange(&start, &size, *address) == CUDA_SUCCESS &&
                       start == *address && size > 2 * zone;
    *address += zone;
    struct allocation *allocation =
        is_measured && !allocations_find_start(*address)
            ? allocations_new(call, *address, size - 2 * zone,
                              TRACE_MEMORY_IMPORTED | MEMORY_FINE_GRAIN |
                                  allocations_ask_kind(*address))
            : NULL;
    if (allocation)
        allocations_add(allocation);
}

// A handle may be opened several times, so only the driver knows which close is the last.
static void close_import(struct cuda_call *call)
{
    *HANDLER_STATE(uint64_t, call) = call->words[0];
    if (settings.guards)
        call->words[0] -= ZONE_BYTES;
}

static void import_closed(struct cuda_call *call)
{
    uint64_t address = *HANDLER_STATE(uint64_t, call);
    struct allocation allocation;
    if (call->status != CUDA_SUCCESS || !allocations_find(address, &allocation) ||
        cuda.cuMemGetAddressRange(NULL, &(size_t){0}, address) == CUDA_SUCCESS)
        return;
    EMIT_CALL(call, release, .handle = allocation_start(&allocation));
    call->has_return = true;
    allocations_remove(allocation_start(&allocation));
    allocations_note_freed(&allocation);
}

const struct handler memory_handlers[] = {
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
    {"cuMemPoolExportPointer", exported, NULL, 0},
    {"cuIpcOpenMemHandle*", cuda_call_record, imported, DEVICE},
    {"cuMemPoolImportPointer", cuda_call_record, imported, POOL},
    {"cuExternalMemoryGetMappedBuffer", cuda_call_record, imported, POOL},
    {"cuIpcCloseMemHandle", close_import, import_closed, 0},
    {0},
};
