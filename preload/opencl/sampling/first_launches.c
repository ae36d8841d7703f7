// Keeps a few hashes of shapes for each kernel, in a table that takes no lock.
#include "preload/opencl/sampling/first_launches.h"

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

static uint64_t hash_shape(const struct launch *launch)
{
    uint64_t hash = 1;
    for (cl_uint i = 0; launch->global && launch->dimensions <= 3 && i < launch->dimensions; i++)
        hash =
            (hash * 1000003 + launch->global[i]) * 1000003 + (launch->local ? launch->local[i] : 0);
    return hash;
}

bool first_launches_choose(const struct launch *launch, const char *kernel, uint64_t number)
{
    struct kernel_shapes *known = shapes_of(kernel);
    if (!known || known->chosen >= MOST_CHOSEN)
        return false;
    uint64_t shape = hash_shape(launch);
    for (unsigned i = 0; number > ALWAYS_CHOSEN && i < MOST_CHOSEN; i++)
        if (known->shapes[i] == shape)
            return false;
    unsigned place = known->chosen++;
    if (place < MOST_CHOSEN)
        known->shapes[place] = shape;
    return place < MOST_CHOSEN;
}
