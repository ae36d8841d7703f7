// Keeps the live blocks in a hash table by address. PyTorch calls this under its allocator's lock,
// more often than it launches. An address within a block is looked for only at a sample.
#include "preload/frameworks/blocks.h"

#include "preload/core/isolation.h"
#include "preload/core/recorder.h"
#include "preload/core/registry.h"
#include "preload/core/stacks.h"

#include <stdlib.h>

enum { FIRST_BITS = 10 };

static lock_t lock;
static struct trace_block *table; // a free place has the address 0
static unsigned bits;
static atomic_size_t count;

static size_t room(void)
{
    return table ? (size_t)1 << bits : 0;
}

static size_t home_of(uint64_t address)
{
    return address * 0x9e3779b97f4a7c15 >> (64 - bits);
}

// The block that begins there, or else the free place for it.
static struct trace_block *place_of(uint64_t address)
{
    size_t place = home_of(address);
    while (table[place].address && table[place].address != address)
        place = (place + 1) & (room() - 1);
    return &table[place];
}

// Moves the later blocks of its run up, so that no search ends early.
static void take_out(struct trace_block *block)
{
    size_t mask = room() - 1, gap = (size_t)(block - table);
    for (size_t next = (gap + 1) & mask; table[next].address; next = (next + 1) & mask) {
        if (((next - home_of(table[next].address)) & mask) >= ((next - gap) & mask)) {
            table[gap] = table[next];
            gap = next;
        }
    }
    table[gap].address = 0;
    count--;
}

static bool grow(void)
{
    struct trace_block *former = table;
    size_t former_room = room();
    unsigned more = table ? bits + 1 : FIRST_BITS;
    struct trace_block *larger = calloc((size_t)1 << more, sizeof *larger);
    if (!larger)
        return false;
    table = larger;
    bits = more;
    for (size_t i = 0; i < former_room; i++) {
        if (former[i].address)
            *place_of(former[i].address) = former[i];
    }
    free(former);
    return true;
}

static void restate(struct object *object, bool restated)
{
    (void)object;
    lock_take(&lock);
    for (size_t i = 0; restated && i < room(); i++) {
        struct trace_block block = table[i];
        block.traits |= TRACE_BLOCK_RESTATED | TRACE_BLOCK_FILLED;
        if (block.address)
            EMIT_FIELDS(block, block);
    }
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
    if (!recorder_is_on())
        return 0;
    return WORD(sites_interpreter->code ? stacks_script() : stacks_current());
}

void blocks_add(uint64_t address, uint64_t size, uint64_t stream, unsigned traits)
{
    ISOLATED;
    if (!address || address + size <= address)
        return;
    enter_registry();
    const struct trace_block block = {address, find_site(), registry_next_buffer_number(),
                                      size,    stream,      (uint8_t)traits};
    lock_take(&lock);
    struct trace_block *place = 2 * count < room() || grow() ? place_of(address) : NULL;
    if (place) {
        count += !place->address;
        *place = block;
    }
    lock_drop(&lock);
    if (place)
        EMIT_FIELDS(block, block);
}

void blocks_remove(uint64_t address)
{
    ISOLATED;
    lock_take(&lock);
    struct trace_block *block = table ? place_of(address) : NULL;
    bool is_found = block && block->address;
    if (is_found)
        take_out(block);
    lock_drop(&lock);
    uint64_t site = is_found ? find_site() : 0;
    if (is_found)
        EMIT(block_end, .address = address, .site = site);
}

void blocks_remove_range(uint64_t address, uint64_t size, unsigned traits)
{
    ISOLATED;
    uint64_t site = count ? find_site() : 0;
    lock_take(&lock);
    for (size_t i = 0; i < room(); i++) {
        while (table[i].address && table[i].address - address < size &&
               !(traits & ~table[i].traits)) {
            EMIT(block_end, .address = table[i].address, .site = site);
            take_out(&table[i]);
        }
    }
    lock_drop(&lock);
}

// Where a block's end was not seen, a later one may overlap it.
static const struct trace_block *find_latest(uint64_t address)
{
    const struct trace_block *found = NULL;
    for (const struct trace_block *block = table; block < table + room(); block++) {
        if (block->address && address - block->address < block->size &&
            (!found || block->number > found->number))
            found = block;
    }
    return found;
}

uint64_t blocks_find_rest(uint64_t address)
{
    if (!count)
        return 0;
    lock_take(&lock);
    const struct trace_block *block = place_of(address);
    block = block->address ? block : find_latest(address);
    uint64_t rest = block && !(block->traits & TRACE_BLOCK_OF_GRAPH)
                        ? block->address + block->size - address
                        : 0;
    lock_drop(&lock);
    return rest;
}
