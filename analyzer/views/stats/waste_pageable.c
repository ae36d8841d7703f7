// Finds large transfers that use the same pageable host memory again and again.
#include "analyzer/views/stats/distribution.h"
#include "analyzer/views/stats/wastes.h"

#include <inttypes.h>

enum { MIN_BYTES = 256 << 10, MAX_REMEMBERED = 64 };

typedef struct {
    uint64_t addresses[MAX_REMEMBERED]; // of the latest such transfers, as a ring
    size_t count;
    GHashTable *wastes; // by the command whose times are yet to come
} State;

static void *state_new(void)
{
    State *state = g_new0(State, 1);
    state->wastes = g_hash_table_new(NULL, NULL);
    return state;
}

static void state_free(void *state)
{
    g_hash_table_unref(((State *)state)->wastes);
    g_free(state);
}

// Only a whole trace has all the memory that was pinned.
static bool is_pageable(const LdcCommand *command, const LdcAccess *host)
{
    const LdcProcess *process = command->call.process;
    return (command->is_staged || command->is_blocking) && process->has_start &&
           !process->has_gaps && !ldc_process_find_shared(process, host->region.bounds.begin);
}

// To pin memory takes longer than one copy gains by it.
static bool is_used_again(State *state, uint64_t address)
{
    for (size_t i = 0; i < MIN(state->count, MAX_REMEMBERED); i++) {
        if (state->addresses[i] == address)
            return true;
    }
    state->addresses[state->count++ % MAX_REMEMBERED] = address;
    return false;
}

static void on_enqueued(void *finder, LdcCommand *command)
{
    if (command->call.status != 0 || !ldc_command_api(command)->stages_pageable_memory)
        return;
    const LdcAccess *host = ldc_waste_host_end(command);
    uint64_t size = host ? ldc_region_size(&host->region) : 0;
    if (size < MIN_BYTES || !is_pageable(command, host))
        return;
    State *state = ldc_waste_state(finder, command->call.process);
    if (!is_used_again(state, host->region.bounds.begin))
        return;
    LdcWaste *waste = ldc_waste_add(finder, &command->call, true);
    ldc_accumulate(&waste->bytes, size);
    g_hash_table_insert(state->wastes, command, waste);
}

static void on_retired(void *finder, LdcCommand *command)
{
    if (!ldc_waste_host_end(command))
        return;
    State *state = ldc_waste_state(finder, command->call.process);
    void *waste;
    if (g_hash_table_steal_extended(state->wastes, command, NULL, &waste))
        ldc_waste_add_run(waste, command);
}

static char *describe(const LdcWaste *waste)
{
    g_autofree char *size = g_format_size_full(waste->bytes, G_FORMAT_SIZE_IEC_UNITS);
    return g_strdup_printf("%" PRIu64 " transfers (%s) reuse pageable host memory, which the "
                           "driver copies through a buffer of its own",
                           waste->count, size);
}

static const LdcObserver observer = {.enqueued = on_enqueued, .retired = on_retired};

const LdcWasteClass ldc_waste_pageable = {
    .name = "pageable-memory",
    .observer = &observer,
    .state_new = state_new,
    .state_free = state_free,
    .least_count = 4,
    .typical_cost = 5000,
    .is_relative = true,
    .describe = describe,
    .fix = "pin that memory once, as with cudaMallocHost or cudaHostRegister"};
