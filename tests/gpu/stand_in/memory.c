// Allocations, copies and sets.
#include "stand_in.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { MAX_ALLOCATIONS = 4096, PAGE = 4096 };

static struct allocation {
    CUdeviceptr start;
    size_t size;
    CUmemorytype type; // 0 once it is freed
} allocations[MAX_ALLOCATIONS];
static size_t count;

// As on a card, the host faults at an address of the device's. The bytes lie this much further on.
static const size_t DEVICE_SPACE = (size_t)1 << 40;
static CUdeviceptr device_start, device_end;

void *bytes_at(CUdeviceptr address)
{
    return (void *)(address + (address >= device_start && address < device_end) * DEVICE_SPACE);
}

static CUdeviceptr reserve(size_t size)
{
    return (CUdeviceptr)mmap(NULL, size + (size_t)2 * PAGE, PROT_NONE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) +
           PAGE;
}

// Also a freed one.
static struct allocation *find(CUdeviceptr address)
{
    for (size_t i = count; i-- > 0;) {
        if (address - allocations[i].start < allocations[i].size)
            return &allocations[i];
    }
    return NULL;
}

static CUresult add(CUdeviceptr start, size_t size, CUmemorytype type)
{
    if (count == MAX_ALLOCATIONS)
        abort();
    allocations[count++] = (struct allocation){start, size, type};
    mprotect(bytes_at(start), size, PROT_READ | PROT_WRITE);
    return CUDA_SUCCESS;
}

FUNCTION(cuMemAddressReserve, CUdeviceptr *start, size_t size)
{
    if (!device_start)
        device_start = device_end = reserve(2 * DEVICE_SPACE);
    *start = device_end + PAGE;
    device_end = *start + (size + PAGE - 1) / PAGE * PAGE + PAGE;
    return device_end - device_start < DEVICE_SPACE ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

// As on a card, a small allocation gets the address of a freed one.
static CUdeviceptr place(size_t size, CUmemorytype type, bool reaches_host)
{
    CUdeviceptr start = 0;
    for (const struct allocation *old = allocations; old < allocations + count; old++) {
        if (!old->type && size <= old->size && find(old->start) == old &&
            reaches_host == (bytes_at(old->start) == (void *)old->start))
            start = old->start;
    }
    if (!start && reaches_host)
        start = reserve(size);
    if (!start)
        stand_in_cuMemAddressReserve(&start, size);
    add(start, size, type);
    return start;
}

CUdeviceptr allocate(size_t size, CUmemorytype type)
{
    return place(size, type, type == CU_MEMORYTYPE_HOST);
}

static CUresult release(CUdeviceptr start, CUmemorytype type)
{
    struct allocation *allocation = find(start);
    if (!allocation || allocation->start != start || allocation->type != type)
        return start ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
    allocation->type = 0;
    mprotect(bytes_at(start), allocation->size, PROT_NONE);
    return sticky_status;
}

FUNCTION(cuMemAlloc_v2, CUdeviceptr *start, size_t size)
{
    *start = allocate(size, CU_MEMORYTYPE_DEVICE);
    return CUDA_SUCCESS;
}

FUNCTION(cuMemAllocManaged, CUdeviceptr *start, size_t size)
{
    *start = place(size, CU_MEMORYTYPE_DEVICE, true);
    return CUDA_SUCCESS;
}

FUNCTION(cuMemAllocAsync, CUdeviceptr *start, size_t size, CUstream stream)
{
    *start = allocate(size, CU_MEMORYTYPE_DEVICE);
    const CUDA_MEM_ALLOC_NODE_PARAMS node = {.bytesize = size, .dptr = *start};
    capture(stream, CU_GRAPH_NODE_TYPE_MEM_ALLOC, &node, sizeof node);
    return CUDA_SUCCESS;
}

FUNCTION(cuMemHostAlloc, CUdeviceptr *start, size_t size)
{
    *start = allocate(size, CU_MEMORYTYPE_HOST);
    return CUDA_SUCCESS;
}

FUNCTION(cuMemHostRegister_v2, CUdeviceptr start, size_t size)
{
    return add(start, size, CU_MEMORYTYPE_HOST);
}

FUNCTION(cuMemHostGetDevicePointer_v2, CUdeviceptr *address, CUdeviceptr start)
{
    *address = start;
    return CUDA_SUCCESS;
}

FUNCTION(cuMemFree_v2, CUdeviceptr start)
{
    return release(start, CU_MEMORYTYPE_DEVICE);
}

FUNCTION(cuMemFreeHost, CUdeviceptr start)
{
    return release(start, CU_MEMORYTYPE_HOST);
}

FUNCTION(cuMemFreeAsync, CUdeviceptr start, CUstream stream)
{
    return capture(stream, CU_GRAPH_NODE_TYPE_MEM_FREE, &start, sizeof start)
               ? CUDA_SUCCESS
               : release(start, CU_MEMORYTYPE_DEVICE);
}

FUNCTION(cuMemCreate, CUmemGenericAllocationHandle *handle)
{
    *handle = 1;
    return CUDA_SUCCESS;
}

FUNCTION(cuMemRelease, void)
{
    return CUDA_SUCCESS;
}

FUNCTION(cuMemMap, CUdeviceptr start, size_t size)
{
    return add(start, size, CU_MEMORYTYPE_DEVICE);
}

FUNCTION(cuMemSetAccess, void)
{
    return CUDA_SUCCESS;
}

FUNCTION(cuMemUnmap, CUdeviceptr start)
{
    return release(start, CU_MEMORYTYPE_DEVICE);
}

FUNCTION(cuPointerGetAttribute, unsigned *value, CUpointer_attribute attribute, CUdeviceptr address)
{
    const struct allocation *allocation = find(address);
    if (!allocation || !allocation->type)
        return CUDA_ERROR_INVALID_VALUE;
    if (attribute == CU_POINTER_ATTRIBUTE_DEVICE_POINTER)
        memcpy(value, &address, sizeof address);
    else
        *value = attribute == CU_POINTER_ATTRIBUTE_MEMORY_TYPE ? allocation->type : 0;
    return CUDA_SUCCESS;
}

FUNCTION(cuMemGetAddressRange_v2, void)
{
    return CUDA_ERROR_NOT_SUPPORTED;
}

static bool is_valid(CUdeviceptr address, size_t size)
{
    const struct allocation *allocation = find(address);
    CUdeviceptr end = allocation ? allocation->start + allocation->size : 0;
    // Mapped ranges may lie side by side.
    return !allocation ||
           (allocation->type &&
            (address + size <= end || (find(end) && is_valid(end, address + size - end))));
}

CUresult copy(CUdeviceptr target, CUdeviceptr source, size_t size)
{
    if (!is_valid(target, size) || !is_valid(source, size))
        return CUDA_ERROR_INVALID_VALUE;
    memmove(bytes_at(target), bytes_at(source), size);
    return sticky_status;
}

FUNCTION(cuMemcpy, CUdeviceptr target, CUdeviceptr source, size_t size)
{
    return copy(target, source, size);
}

FUNCTION(cuMemcpyAsync, CUdeviceptr target, CUdeviceptr source, size_t size, CUstream stream)
{
    const CUDA_MEMCPY3D node = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                                .srcDevice = source,
                                .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                                .dstDevice = target,
                                .WidthInBytes = size,
                                .Height = 1,
                                .Depth = 1};
    return capture(stream, CU_GRAPH_NODE_TYPE_MEMCPY, &node, sizeof node)
               ? CUDA_SUCCESS
               : copy(target, source, size);
}

FUNCTION(cuMemcpyDtoHAsync_v2, CUdeviceptr target, CUdeviceptr source, size_t size)
{
    return copy(target, source, size);
}

FUNCTION(cuMemcpyBatchAsync_v2, const CUdeviceptr *targets, const CUdeviceptr *sources,
         const size_t *sizes, size_t copies)
{
    for (size_t i = 0; i < copies; i++)
        copy(targets[i], sources[i], sizes[i]);
    return sticky_status;
}

FUNCTION(cuMemsetD8_v2, CUdeviceptr target, unsigned char value, size_t size)
{
    if (!is_valid(target, size))
        return CUDA_ERROR_INVALID_VALUE;
    memset(bytes_at(target), value, size);
    return sticky_status;
}

FUNCTION(cuMemsetD8Async, CUdeviceptr target, unsigned char value, size_t size, CUstream stream)
{
    const CUDA_MEMSET_NODE_PARAMS node = {target, 0, value, 1, size, 1};
    return capture(stream, CU_GRAPH_NODE_TYPE_MEMSET, &node, sizeof node)
               ? CUDA_SUCCESS
               : stand_in_cuMemsetD8_v2(target, value, size);
}

// It changes nothing.
FUNCTION(cuMemsetD2D8_v2, CUdeviceptr target, size_t pitch, unsigned char value, size_t width,
         size_t height)
{
    (void)value;
    return is_valid(target, pitch * (height - 1) + width) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
