// Takes blocks from any pool that tells NVTX's memory interface of them. The numbers and layouts
// are those of nvtx3/nvToolsExtMem.h and nvtxDetail/nvtxExtTypes.h.
#include "preload/core/recorder.h"
#include "preload/core/settings.h"
#include "preload/frameworks/blocks.h"
#include "preload/process/session.h"

#include <stdlib.h>

enum {
    MODULE_MEMORY = 1,
    COMPATIBILITY = 0x0102,
    TYPE_ADDRESSES = 1,
    USAGE_POOL = 1,
    BY_HANDLE = 2
};

struct range {
    size_t size;
    uint64_t address;
};

struct header {
    uint16_t compatibility, size;
    uint32_t type;
};

struct heap {
    struct header header;
    uint32_t usage, type;
    size_t range_size;
    const struct range *range;
};

struct batch {
    size_t count, step;
    const char *items;
};

struct registration {
    struct header header;
    const struct range *heap;
    struct batch ranges;
    uint64_t *handles; // may be NULL
};

struct change {
    struct header header;
    struct batch items;
};

// The handle of a pool's heap is a copy of its range. That of any other heap is this: its regions
// are parts of one array, and may nest.
static const struct range layout;
static atomic_bool has_layouts;

static bool is_on(void)
{
    session_follow();
    return settings.follows_frameworks;
}

static const struct range *register_heap(const void *domain, const struct heap *heap)
{
    (void)domain;
    struct range *range =
        heap && heap->usage == USAGE_POOL && heap->type == TYPE_ADDRESSES && heap->range
            ? malloc(sizeof *range)
            : NULL;
    if (range)
        *range = *heap->range;
    return range ? range : &layout;
}

// NULL is the heap of the whole process.
static void reset_heap(const void *domain, const struct range *heap)
{
    (void)domain;
    if (is_on())
        blocks_remove_range(heap ? heap->address : 0, heap ? heap->size : UINT64_MAX,
                            TRACE_BLOCK_OF_NVTX);
}

static void unregister_heap(const void *domain, struct range *heap)
{
    if (!heap || heap == &layout)
        return;
    reset_heap(domain, heap);
    free(heap);
}

static const struct range *range_at(struct batch batch, size_t index)
{
    return (const struct range *)(batch.items + index * batch.step);
}

// A block's handle is its address, and that of any other region `&layout`.
static void register_regions(const void *domain, const struct registration *given)
{
    (void)domain;
    bool has_ranges = given && given->header.type == TYPE_ADDRESSES;
    for (size_t i = 0; has_ranges && i < given->ranges.count; i++) {
        const struct range *range = range_at(given->ranges, i);
        if (given->heap == &layout)
            has_layouts = true;
        else if (is_on())
            blocks_add(range->address, range->size, 0, TRACE_BLOCK_OF_NVTX);
        if (given->header.size >= sizeof *given && given->handles)
            given->handles[i] = given->heap == &layout ? WORD(&layout) : range->address;
    }
}

// A resized region keeps its contents.
static void resize_regions(const void *domain, const struct change *given)
{
    (void)domain;
    bool has_ranges = given && given->header.type == TYPE_ADDRESSES;
    for (size_t i = 0; has_ranges && i < given->items.count; i++) {
        const struct range *range = range_at(given->items, i);
        if (blocks_find_rest(range->address))
            blocks_add(range->address, range->size, 0, TRACE_BLOCK_OF_NVTX | TRACE_BLOCK_FILLED);
    }
}

// An address may stand for a block, or for the first part of its layout.
static void unregister_regions(const void *domain, const struct change *given)
{
    (void)domain;
    bool is_clear = given && (given->header.type == BY_HANDLE || !has_layouts);
    for (size_t i = 0; is_clear && i < given->items.count; i++)
        blocks_remove(*(const uint64_t *)(given->items.items + i * given->items.step));
}

struct module {
    uint16_t version, size, id, compatibility;
    size_t segment_count;
    struct {
        size_t id, count;
        intptr_t *functions;
    } * segments;
};

// NVTX makes the functions that are left alone do nothing.
EXPORT int InitializeInjectionNvtxExtension(const struct module *module);
int InitializeInjectionNvtxExtension(const struct module *module)
{
    const intptr_t own[] = {(intptr_t)register_heap,  (intptr_t)unregister_heap,
                            (intptr_t)reset_heap,     (intptr_t)register_regions,
                            (intptr_t)resize_regions, (intptr_t)unregister_regions};
    if (module->id != MODULE_MEMORY || module->compatibility != COMPATIBILITY ||
        !module->segment_count || module->segments->count < LENGTH(own))
        return 0;
    for (size_t i = 0; i < LENGTH(own); i++)
        module->segments->functions[i] = own[i];
    return 1;
}
