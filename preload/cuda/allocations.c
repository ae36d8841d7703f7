// Keeps allocations in the registry, and their ranges in trees.
#include "preload/cuda/allocations.h"

#include "preload/core/isolation.h"
#include "preload/core/lookup_cache.h"
#include "preload/core/peek.h"
#include "preload/core/spans.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FREED = 16384 };

static struct spans live, freed, freed_in_pools;

static void describe(struct object *object, bool restated)
{
    const struct allocation *allocation = (const struct allocation *)object;
    if (allocation->name)
        EMIT(global, .handle = WORD(object->handle), .build = allocation->build,
             .name = allocation->name);
    EMIT(memory, OBJECT_FIELDS(object, restated), .kind = TRACE_memory_svm,
         .number = allocation->number, .size = allocation->size, .flags = allocation->flags,
         .host = WORD(object->handle));
    if (allocation->name)
        EMIT(lent, .handle = WORD(object->handle));
}

static void clear(struct object *object)
{
    spans_remove(&live, WORD(object->handle));
    lookup_cache_invalidate();
    free(((struct allocation *)object)->name);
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

static bool is_unknown_to_driver(uint64_t address)
{
    uint64_t type;
    return cuda.cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address) ==
           CUDA_ERROR_INVALID_VALUE;
}

uint64_t allocations_ask_kind(uint64_t address)
{
    unsigned type = 0, is_managed = 0;
    cuda.cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address);
    cuda.cuPointerGetAttribute(&is_managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, address);
    return is_managed                   ? TRACE_MEMORY_MANAGED | MEMORY_FINE_GRAIN
           : type == CU_MEMORYTYPE_HOST ? TRACE_MEMORY_PINNED | MEMORY_FINE_GRAIN
                                        : 0;
}

bool allocations_is_pageable(uint64_t address)
{
    ISOLATED;
    uint64_t word;
    return is_unknown_to_driver(address) && peek_checked(&word, (const void *)address, 1).size;
}

// A pool never gives its addresses back. Any other freed address may by now be memory that the shim
// does not follow, so the driver and the kernel are asked.
uint64_t allocations_find_freed(uint64_t address)
{
    uint64_t base = spans_find(&freed_in_pools, address), word;
    if (base || !(base = spans_find(&freed, address)))
        return base;
    ISOLATED;
    if (is_unknown_to_driver(address) &&
        (!peek_checked(&word, (const void *)address, 1).size || is_mapped_by_driver(address)))
        return base;
    spans_remove(&freed, base);
    return 0;
}

struct allocation *allocations_new(const struct cuda_call *call, uint64_t address, size_t size,
                                   uint64_t flags)
{
    struct allocation *allocation =
        size ? contexts_new_object(call, &allocation_class, sizeof *allocation,
                                   (const void *)address)
             : NULL;
    if (allocation) {
        allocation->number = registry_next_buffer_number();
        allocation->flags = flags;
        allocation->size = size;
    }
    return allocation;
}

void allocations_add(struct allocation *allocation)
{
    uint64_t address = allocation_start(allocation);
    size_t size = allocation->size;
    spans_clear(&freed, address, size);
    spans_clear(&freed_in_pools, address, size);
    registry_add(&allocation->base.object);
    spans_add(&live, address, size);
}

void allocations_remove(uint64_t address)
{
    struct object *object = registry_lock((const void *)address, TRACE_object_memory);
    if (object) {
        object->references = 0;
        registry_unlock_and_collect(object);
    }
}

static bool is_in_range(struct object *object, const void *data)
{
    const uint64_t *range = data;
    return object->class == &allocation_class && WORD(object->handle) - range[0] < range[1];
}

void allocations_remove_range(uint64_t address, size_t size)
{
    registry_sweep(is_in_range, (const uint64_t[]){address, size});
}

static bool is_variable_of(struct object *object, const void *build)
{
    const struct allocation *allocation = (const struct allocation *)object;
    return object->class == &allocation_class && allocation->name &&
           allocation->build == *(const uint64_t *)build;
}

void allocations_remove_variables(uint64_t build)
{
    registry_sweep(is_variable_of, &build);
}

// Only the latest are kept, as in the reader of the trace.
static void remember(struct spans *spans, uint64_t address, size_t size)
{
    static _Atomic uint64_t addresses[MAX_FREED], count;
    uint64_t oldest = atomic_exchange(&addresses[count++ % MAX_FREED], address);
    spans_remove(&freed, oldest);
    spans_remove(&freed_in_pools, oldest);
    spans_add(spans, address, size);
}

void allocations_note_freed(const struct allocation *allocation)
{
    if (allocation->flags & TRACE_MEMORY_STREAM_ORDERED)
        remember(&freed_in_pools, allocation_start(allocation), allocation->size);
    else if (!(allocation->flags & TRACE_MEMORY_PINNED))
        remember(&freed, allocation_start(allocation), allocation->size);
}

void allocations_note_of_graph(uint64_t address, size_t size)
{
    spans_clear(&freed, address, size);
    spans_add(&freed_in_pools, address, size);
}
