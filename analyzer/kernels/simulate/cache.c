// Remembers the simulations of a kernel, and holds all of them together to one budget.
#include "analyzer/kernels/limits.h"
#include "analyzer/kernels/simulate/launches.h"
#include "analyzer/kernels/simulate/value.h"

typedef struct {
    uint64_t key;    // a hash of the grid, the memories and the scalars that decide something
    uint64_t others; // of the other scalars, which may make two stored values equal
    LdcSimulation simulation;
} Entry;

struct LdcSimulationCache {
    LdcSimulationPlan *plan;
    GHashTable *entries; // a set, by key
    const Entry *latest;
    LdcSimulation uncached;
    int64_t steps[2]; // that are left for launches without contents, and with them
};

static void free_entry(void *entry)
{
    g_free(((Entry *)entry)->simulation.faults);
    g_free(entry);
}

static void free_simulations(LdcSimulationCache *cache)
{
    ldc_detours_clear(cache->plan);
    ldc_simulation_plan_free(cache->plan);
    g_hash_table_unref(cache->entries);
    g_free(cache->uncached.faults);
    g_free(cache);
}

static LdcSimulationCache *cache_of(LdcKernelCode *kernel)
{
    if (G_UNLIKELY(!kernel->simulations)) {
        kernel->free_simulations = free_simulations;
        kernel->simulations = g_new(LdcSimulationCache, 1);
        *kernel->simulations = (LdcSimulationCache){
            ldc_simulation_plan_new(kernel),
            g_hash_table_new_full(g_int64_hash, g_int64_equal, free_entry, NULL),
            .steps = {LDC_LIMIT_SIMULATED_KERNEL_STEPS,
                      (int64_t)LDC_LIMIT_SIMULATED_KERNEL_STEPS * LDC_DEEP_STEP_FACTOR}};
        ldc_detours_init(kernel->simulations->plan);
    }
    return kernel->simulations;
}

static uint64_t hash_bytes(uint64_t hash, const uint8_t *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t word = 0;
        if (size - done == sizeof(uint32_t))
            memcpy(&word, bytes + done, sizeof(uint32_t));
        else
            memcpy(&word, bytes + done, MIN(size - done, sizeof word));
        hash = ldc_bits_hash(hash, word);
    }
    return hash;
}

static uint64_t hash_memory(uint64_t hash, const LdcArgumentMemory *memories, size_t number)
{
    const LdcArgumentMemory *memory = &memories[number];
    hash = ldc_bits_hash(hash, (uint64_t)memory->room.end << 8 ^ memory->misalignment << 1 ^
                                   memory->has_room);
    hash = ldc_bits_hash(hash, (uint64_t)memory->room.begin ^ memory->image[0] << 40 ^
                                   memory->image[1] << 20 ^ memory->image[2]);
    for (size_t i = 0; memory->storage && i < number; i++)
        if (memories[i].storage == memory->storage)
            return ldc_bits_hash(ldc_bits_hash(hash, i + 1), memory->base - memories[i].base);
    return hash;
}

static Entry hash_launch(const LdcSimulationPlan *plan, const LdcInvocation *invocation,
                         const LdcArgumentMemory *memories, uint64_t shared_bytes)
{
    const LdcGrid *grid = &invocation->grid;
    Entry entry = {ldc_bits_hash(grid->dimensions, shared_bytes), 0, {0}};
    for (size_t i = 0; i < grid->dimensions; i++)
        entry.key = ldc_bits_hash(ldc_bits_hash(entry.key, grid->global[i]),
                                  grid->offset[i] << 16 ^ grid->local[i]);
    for (size_t i = 0; i < plan->kernel->parameter_count; i++) {
        const LdcArgumentValue *argument = &invocation->arguments[i];
        uint64_t *hash = plan->decides[i] ? &entry.key : &entry.others;
        if (argument->bytes)
            *hash = hash_bytes(*hash, argument->bytes, argument->size);
        else
            entry.key = hash_memory(entry.key + argument->is_null, memories, i);
    }
    return entry;
}

// Each launch may take half of what its kernel has left. False if that is too little to begin with.
static bool simulate(LdcSimulationCache *cache, const LdcInvocation *invocation,
                     const LdcArgumentMemory *memories, uint64_t shared_bytes, LdcSimulationAim aim,
                     LdcSimulation *result)
{
    enum { MOST_SIMULATIONS = 4096, LEAST_STEPS = 1 << 16 };
    int64_t *left = &cache->steps[aim == LDC_SIMULATE_CONTENTS], given = *left / 2;
    if (given < LEAST_STEPS)
        return false;
    LdcSimulationBudget budget = {given, .aim = aim};
    ldc_simulate_launch(cache->plan, invocation, memories, shared_bytes, &budget, result);
    *left -= MAX(given - budget.steps, LDC_LIMIT_SIMULATED_KERNEL_STEPS / MOST_SIMULATIONS);
    return true;
}

static const LdcSimulation unsupported = {.gaps = LDC_UNSEEN_UNSUPPORTED},
                           over_budget = {.gaps = LDC_UNSEEN_BUDGET};

static LdcSimulation *new_uncached(LdcSimulationCache *cache)
{
    g_free(cache->uncached.faults);
    cache->uncached = (LdcSimulation){0};
    return &cache->uncached;
}

const LdcSimulation *ldc_invocation_simulate_until(const LdcInvocation *invocation,
                                                   const LdcArgumentMemory *memories,
                                                   uint64_t shared_bytes, int64_t deadline)
{
    if (!invocation->kernel->body)
        return &unsupported;
    LdcSimulationCache *cache = cache_of(invocation->kernel);
    ldc_simulate_launch(cache->plan, invocation, memories, shared_bytes,
                        &(LdcSimulationBudget){INT64_MAX, deadline, LDC_SIMULATE_CONTENTS},
                        new_uncached(cache));
    return &cache->uncached;
}

const LdcSimulation *ldc_invocation_simulate(const LdcInvocation *invocation,
                                             const LdcArgumentMemory *memories,
                                             uint64_t shared_bytes, LdcSimulationAim aim)
{
    if (!invocation->kernel->body)
        return &unsupported;
    LdcSimulationCache *cache = cache_of(invocation->kernel);
    const LdcSimulationPlan *plan = cache->plan;
    if (aim == LDC_SIMULATE_CONTENTS)
        return simulate(cache, invocation, memories, shared_bytes, aim, new_uncached(cache))
                   ? &cache->uncached
                   : &over_budget;
    Entry wanted = hash_launch(plan, invocation, memories, shared_bytes);
    const Entry *entry = cache->latest && cache->latest->key == wanted.key
                             ? cache->latest
                             : g_hash_table_lookup(cache->entries, &wanted.key);
    if (!entry || ((entry->simulation.fault_count || entry->simulation.gaps & LDC_UNSEEN_STORES) &&
                   entry->others != wanted.others)) {
        if (!simulate(cache, invocation, memories, shared_bytes, aim, &wanted.simulation))
            return &over_budget;
        entry = g_memdup2(&wanted, sizeof wanted);
        g_hash_table_add(cache->entries, (void *)entry);
    }
    cache->latest = entry;
    return &entry->simulation;
}
