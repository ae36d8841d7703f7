// Keeps a few hashes of shapes for each kernel, in a table that takes no lock.
#include "preload/core/first_launches.h"

enum { KERNELS = 4096, ALWAYS_CHOSEN = 2, MOST_CHOSEN = 4 };

static struct kernel_shapes {
    _Atomic(const char *) kernel;
    atomic_uint chosen;
    _Atomic uint64_t shapes[MOST_CHOSEN];
} table[KERNELS];

// NULL once the table is full.
static struct kernel_shapes *shapes_of(const char *kernel)
{
    for (size_t tried = 0, i = WORD(kernel) / sizeof(void *); tried < KERNELS; tried++, i++) {
        const char *owner = NULL;
        if (atomic_compare_exchange_strong(&table[i % KERNELS].kernel, &owner, kernel) ||
            owner == kernel)
            return &table[i % KERNELS];
    }
    return NULL;
}

bool first_launches_choose(const char *kernel, uint64_t number, struct trace_list global,
                           struct trace_list local)
{
    struct kernel_shapes *known = shapes_of(kernel);
    if (!known || known->chosen >= MOST_CHOSEN)
        return false;
    uint64_t shape = 1;
    const uint64_t *globals = global.items, *locals = local.items;
    for (uint32_t i = 0; i < global.count; i++)
        shape = (shape * 1000003 + globals[i]) * 1000003 + (i < local.count ? locals[i] : 0);
    for (unsigned i = 0; number > ALWAYS_CHOSEN && i < MOST_CHOSEN; i++)
        if (known->shapes[i] == shape)
            return false;
    unsigned place = known->chosen++;
    if (place < MOST_CHOSEN)
        known->shapes[place] = shape;
    return place < MOST_CHOSEN;
}
