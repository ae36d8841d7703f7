// Finds a line that allocates memory of a size that it has allocated and freed before.
#include "analyzer/views/stats/distribution.h"
#include "analyzer/views/stats/wastes.h"

#include <inttypes.h>

enum { MAX_REMEMBERED = 64 };

typedef struct {
    const LdcLocation *location; // of the first of its kind, which has a backtrace if any has
    uint64_t size, flags;
    LdcWaste *waste; // that it was counted in; or NULL
} Allocation;

// A call whose duration is yet to come.
typedef struct {
    LdcWaste *waste;
    uint32_t seq;
    bool is_release;
} PendingCost;

typedef struct {
    GHashTable *live;          // of Allocation, by the number of the storage
    GQueue freed;              // the latest of those, the oldest first
    GHashTable *pending_costs; // by thread
} State;

static void *state_new(void)
{
    State *state = g_new(State, 1);
    *state = (State){.live = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                     .pending_costs = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return state;
}

static void state_free(void *data)
{
    State *state = data;
    g_hash_table_unref(state->live);
    g_queue_clear_full(&state->freed, g_free);
    g_hash_table_unref(state->pending_costs);
    g_free(state);
}

static void await_cost(State *state, const LdcProcess *process, LdcWaste *waste, bool is_release)
{
    PendingCost pending = {waste, process->thread->last.seq, is_release};
    g_hash_table_insert(state->pending_costs, LDC_KEY(process->thread->tid),
                        g_memdup2(&pending, sizeof pending));
}

// A view and a wrapper of the program's memory take no memory. An allocation that is a command
// comes from the driver's pool.
static bool is_costly(LdcProcess *process, const LdcMemory *memory)
{
    return memory->storage->views == 1 && !(memory->flags & LDC_MEMORY_USE_HOST) &&
           memory->object.origin != LDC_ROLE_PINNING && !memory->is_remappable &&
           !ldc_thread_call(process->thread)->command && memory->object.created;
}

static int compare_allocations(const void *left, const void *right)
{
    const Allocation *a = left, *b = right;
    return a->size != b->size || a->flags != b->flags ||
           ldc_location_site(a->location) != ldc_location_site(b->location);
}

static void on_memory_made(void *finder, LdcProcess *process, LdcMemory *memory, GBytes *contents)
{
    (void)contents;
    if (!is_costly(process, memory))
        return;
    State *state = ldc_waste_state(finder, process);
    Allocation made = {memory->object.created, ldc_memory_size(memory), memory->flags, NULL};
    GList *alike = g_queue_find_custom(&state->freed, &made, compare_allocations);
    if (alike) {
        made.location = ((const Allocation *)alike->data)->location;
        made.waste =
            ldc_waste_add(finder, &(LdcCall){.process = process, .location = made.location}, true);
        ldc_accumulate(&made.waste->bytes, made.size);
        await_cost(state, process, made.waste, false);
        g_free(alike->data);
        g_queue_delete_link(&state->freed, alike);
    }
    g_hash_table_insert(state->live, LDC_KEY(memory->storage->number),
                        g_memdup2(&made, sizeof made));
}

static void on_object_released(void *finder, const LdcCall *call, LdcObject *object)
{
    const LdcMemory *memory = (const LdcMemory *)object;
    if (object->kind != LDC_OBJECT_MEMORY || memory->storage->views != 1)
        return;
    State *state = ldc_waste_state(finder, call->process);
    Allocation *freed;
    if (!g_hash_table_steal_extended(state->live, LDC_KEY(memory->storage->number), NULL,
                                     (void **)&freed))
        return;
    if (freed->waste) {
        await_cost(state, call->process, freed->waste, true);
        freed->waste->earlier = call->location;
    }
    g_queue_push_tail(&state->freed, freed);
    if (state->freed.length > MAX_REMEMBERED)
        g_free(g_queue_pop_head(&state->freed));
}

static void on_timed(void *finder, LdcProcess *process, const LdcLastCall *call, int64_t begin,
                     int64_t duration)
{
    (void)begin;
    const State *state = ldc_waste_state(finder, process);
    const PendingCost *pending = g_hash_table_lookup(state->pending_costs, LDC_KEY(call->tid));
    if (!pending || pending->seq != call->seq || duration < 0)
        return;
    if (!pending->is_release)
        ldc_waste_add_cost(pending->waste, (uint64_t)duration);
    else if (pending->waste->timed)
        ldc_accumulate(&pending->waste->cost, (uint64_t)duration);
}

static char *describe(const LdcWaste *waste)
{
    g_autofree char *size = g_format_size_full(waste->bytes, G_FORMAT_SIZE_IEC_UNITS);
    return g_strdup_printf("%" PRIu64 " allocations (%s) each follow the release of one of the "
                           "same size from this line",
                           waste->count, size);
}

static const LdcObserver observer = {
    .memory_made = on_memory_made, .object_released = on_object_released, .timed = on_timed};

const LdcWasteClass ldc_waste_allocation = {
    .name = "allocation-in-loop",
    .observer = &observer,
    .state_new = state_new,
    .state_free = state_free,
    .least_count = 16,
    .typical_cost = 20000,
    .describe = describe,
    .fix = "allocate or map it once, before the loop, or take the memory from a pool",
    .at_earlier = "it is released here"};
