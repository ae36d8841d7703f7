// Keeps the live blocks in a tree. PyTorch calls this under its allocator's lock.
#include "preload/frameworks/blocks.h"

#include "preload/core/isolation.h"
#include "preload/core/recorder.h"
#include "preload/core/registry.h"
#include "preload/core/stacks.h"

#include <search.h>
#include <stdlib.h>

struct block {
    struct trace_block fields;
    struct block *next; // among those that are to be removed
};

static lock_t lock;
static void *_Atomic root;

// Blocks that overlap are equal.
static int compare(const void *left, const void *right)
{
    const struct trace_block *a = left, *b = right;
    return (a->address >= b->address + b->size) - (b->address >= a->address + a->size);
}

static void restate_block(const void *node, VISIT visit, int depth)
{
    (void)depth;
    struct trace_block fields = (*(struct block *const *)node)->fields;
    fields.traits |= TRACE_BLOCK_RESTATED | TRACE_BLOCK_FILLED;
    if (visit == postorder || visit == leaf)
        EMIT_FIELDS(block, fields);
}

static void restate(struct object *object, bool restated)
{
    (void)object;
    lock_take(&lock);
    if (restated)
        twalk(root, restate_block);
    lock_drop(&lock);
}

// One object in the registry stands for all blocks. They are restated after their segments.
static void enter_registry(void)
{
    static const struct object_class class = {
        .kind = TRACE_object_device, .pass = REGISTRY_PASSES - 1, .describe = restate};
    static atomic_bool is_entered;
    struct object *object = is_entered || atomic_exchange(&is_entered, true)
                                ? NULL
                                : registry_new(&class, sizeof *object, &class, NULL);
    if (object)
        registry_add(object);
}

// Native frames would be the pool's own, so a script's lines are enough.
static uint64_t find_site(void)
{
    return !recorder_is_on() ? 0
                             : WORD(sites_interpreter->code ? stacks_script() : stacks_current());
}

void blocks_add(uint64_t address, uint64_t size, uint64_t stream, unsigned traits)
{
    ISOLATED;
    struct block *block = address + size > address ? malloc(sizeof *block) : NULL;
    if (!block)
        return;
    enter_registry();
    const struct trace_block fields = {address, find_site(), registry_next_buffer_number(),
                                       size,    stream,      (uint8_t)traits};
    block->fields = fields;
    lock_take(&lock);
    struct block **node;
    while ((node = tsearch(block, (void **)&root, compare)) && *node != block) {
        struct block *former = *node;
        tdelete(former, (void **)&root, compare);
        free(former);
    }
    lock_drop(&lock);
    if (!node)
        free(block);
    EMIT_FIELDS(block, fields); // NOLINT(clang-analyzer-unix.Malloc): the tree has it
}

static struct block *find_locked(uint64_t address)
{
    const struct trace_block key = {.address = address, .size = 1};
    struct block **node = tfind(&key, (void **)&root, compare);
    return node ? *node : NULL;
}

void blocks_remove(uint64_t address)
{
    ISOLATED;
    lock_take(&lock);
    struct block *block = find_locked(address);
    bool is_found = block && block->fields.address == address;
    if (is_found)
        tdelete(block, (void **)&root, compare);
    lock_drop(&lock);
    if (!is_found)
        return;
    free(block);
    uint64_t site = find_site();
    EMIT(block_end, .address = address, .site = site);
}

struct search {
    struct trace_block wanted;
    struct block *found;
};

static void list_block(const void *node, VISIT visit, void *data)
{
    struct search *search = data;
    struct block *block = *(struct block *const *)node;
    if ((visit != postorder && visit != leaf) ||
        block->fields.address - search->wanted.address >= search->wanted.size ||
        search->wanted.traits & ~block->fields.traits)
        return;
    block->next = search->found;
    search->found = block;
}

void blocks_remove_range(uint64_t address, uint64_t size, unsigned traits)
{
    ISOLATED;
    struct search search = {{.address = address, .size = size, .traits = (uint8_t)traits}, NULL};
    lock_take(&lock);
    twalk_r(root, list_block, &search);
    for (const struct block *block = search.found; block; block = block->next)
        tdelete(block, (void **)&root, compare);
    lock_drop(&lock);
    uint64_t site = search.found ? find_site() : 0;
    for (struct block *block; (block = search.found); free(block)) {
        search.found = block->next;
        EMIT(block_end, .address = block->fields.address, .site = site);
    }
}

uint64_t blocks_find_rest(uint64_t address)
{
    if (!root)
        return 0;
    lock_take(&lock);
    const struct block *block = find_locked(address);
    uint64_t rest = block && !(block->fields.traits & TRACE_BLOCK_OF_GRAPH)
                        ? block->fields.address + block->fields.size - address
                        : 0;
    lock_drop(&lock);
    return rest;
}
