// Fills the zones with a pattern before each launch and checks them after it, so that no launch is
// blamed for earlier damage. Whether another launch ran in between is left to the analyzer, which
// knows their order.
#include "preload/opencl/guard/guard.h"

#include "preload/core/settings.h"
#include "preload/opencl/calls/commands.h"
#include "preload/opencl/guard/aliases.h"
#include "preload/opencl/guard/queries.h"
#include "preload/opencl/guard/svm_zones.h"
#include "preload/opencl/guard/zone_checker.h"
#include "preload/opencl/sampling/launch_plan.h"
#include "preload/opencl/wrappers.h"

#include <stdlib.h>

// Padded buffers that one command takes, each with the first argument that leads into it.
struct batch {
    size_t count;
    uint32_t arguments[ZONE_BATCH];
    struct padded_view views[ZONE_BATCH];
    slot_t slot;
};

struct launch_checks {
    struct pending_result result;
    struct zone_checker *checker;
    size_t count; // of buffers
    struct batch batches[];
};

static size_t batches_for(size_t buffers)
{
    return (buffers + ZONE_BATCH - 1) / ZONE_BATCH;
}

static bool wants(const struct launch *launch, const char *kernel, uint64_t number)
{
    (void)launch, (void)kernel, (void)number;
    return true;
}

static void write_checks(struct pending_result *result, const struct sampling *sampling)
{
    const struct launch_checks *checks = (const struct launch_checks *)result;
    for (size_t i = 0; i < checks->count; i++) {
        const struct batch *batch = &checks->batches[i / ZONE_BATCH];
        if (batch->slot == NO_SLOT)
            continue;
        int64_t first = 0, last = 0;
        bool is_hit = zone_checker_read(checks->checker, batch->slot, batch->views, i % ZONE_BATCH,
                                        &first, &last);
        EMIT(guard, .call_tid = sampling->tid, .call = sampling->seq, .moment = TRACE_moment_after,
             .argument = batch->arguments[i % ZONE_BATCH],
             .verdict = is_hit ? TRACE_guard_overwritten : TRACE_guard_intact,
             .first = (uint64_t)first, .last = (uint64_t)last);
    }
}

static void free_checks(struct pending_result *result)
{
    struct launch_checks *checks = (struct launch_checks *)result;
    for (size_t i = 0; checks->checker && i < batches_for(checks->count); i++)
        zone_checker_free_slot(checks->checker, checks->batches[i].slot);
    zone_checker_unref(checks->checker);
    free(checks);
}

static void record(const struct call *launch, enum trace_moment_kind moment, uint32_t argument,
                   enum trace_guard_kind verdict)
{
    EMIT(guard, .call_tid = recorder_thread()->writer.tid, .call = launch->seq, .moment = moment,
         .argument = argument, .verdict = verdict);
}

static void skip(const struct call *launch)
{
    record(launch, TRACE_moment_before, 0, TRACE_guard_unchecked);
}

static bool add_check(struct launch_checks *checks, const struct memory_argument *argument)
{
    struct padded_view view;
    bool is_padded = argument->memory.kind == TRACE_memory_svm
                         ? svm_zones_find(&argument->memory, argument->handle, &view)
                         : zones_find((cl_mem)argument->handle, &view);
    if (argument->is_unreadable || !is_padded || view.is_image)
        return false;
    for (size_t i = 0; i < checks->count; i++) {
        if (checks->batches[i / ZONE_BATCH].views[i % ZONE_BATCH].padded == view.padded)
            return true;
    }
    struct batch *batch = &checks->batches[checks->count++ / ZONE_BATCH];
    batch->arguments[batch->count] = argument->index;
    batch->views[batch->count++] = view;
    return true;
}

// A batch that cannot be filled is emptied, so that it is not checked.
static void fill_batch(struct zone_checker *checker, struct chain *chain, struct batch *batch)
{
    if (checker && zone_checker_fill(checker, chain, batch->views, batch->count))
        return;
    for (size_t i = 0; i < batch->count; i++)
        record(chain->command->call, TRACE_moment_after, batch->arguments[i],
               TRACE_guard_unchecked);
    batch->count = 0;
}

static void fill_zones(struct chain *chain)
{
    const struct call *launch = chain->command->call;
    struct launch_checks *checks =
        calloc(1, sizeof *checks + batches_for(chain->argument_count) * sizeof *checks->batches);
    if (!checks) {
        skip(launch);
        return;
    }
    checks->result = (struct pending_result){.write = write_checks, .free = free_checks};
    chain_add_result(chain, &checks->result);
    // This event comes before the zones are filled, which may erase what an unordered launch has
    // written there.
    record(launch, TRACE_moment_before, 0, TRACE_guard_intact);
    for (size_t i = 0; i < chain->argument_count; i++) {
        if (!add_check(checks, &chain->arguments[i]))
            record(launch, TRACE_moment_after, chain->arguments[i].index, TRACE_guard_unchecked);
    }
    checks->checker = checks->count ? zone_checker_ref(chain) : NULL;
    for (size_t i = 0; i < batches_for(checks->count); i++)
        fill_batch(checks->checker, chain, &checks->batches[i]);
}

static void enqueue(struct chain *chain)
{
    if (chain->moment == TRACE_moment_before) {
        fill_zones(chain);
        return;
    }
    struct pending_result *result = chain->sampling->results;
    while (result && result->write != write_checks)
        result = result->next;
    struct launch_checks *checks = (struct launch_checks *)result;
    for (size_t i = 0, count = checks ? batches_for(checks->count) : 0; i < count; i++) {
        struct batch *batch = &checks->batches[i];
        // Unless samples follow, this ends the chain, and its event saves a marker.
        bool is_last = i + 1 == count && !chain->sampling->count;
        if (batch->count)
            batch->slot =
                zone_checker_check(checks->checker, chain, batch->views, batch->count, is_last);
    }
}

static cl_int override_clEnqueueCommandBufferKHR(struct call *call, cl_uint num_queues,
                                                 cl_command_queue *queues,
                                                 cl_command_buffer_khr command_buffer,
                                                 ENQUEUE_PARAMETERS)
{
    skip(call);
    return next_clEnqueueCommandBufferKHR(call, num_queues, queues, command_buffer,
                                          ENQUEUE_ARGUMENTS);
}

void guard_attach(void)
{
    static const struct launch_feature feature = {wants, enqueue, skip, .pause = skip};
    if (!settings.guards)
        return;
    // This comes first, so that at a queue's release its last results are written while the checker
    // that holds them is still open.
    launch_plan_add_feature(&feature);
    overrides.clEnqueueCommandBufferKHR = override_clEnqueueCommandBufferKHR;
    zone_checker_attach();
    zones_attach();
    svm_zones_attach();
    aliases_attach();
    queries_attach();
}
