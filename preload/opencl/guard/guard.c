// Paints the zones before each launch and checks them after it, so that no launch inherits damage.
// Whether another launch ran in between is for the analyzer to say, which knows their order.
#include "preload/opencl/guard/guard.h"

#include "preload/core/settings.h"
#include "preload/opencl/guard/zone_checker.h"

#include <stdlib.h>

// One padded buffer, by the first argument that leads into it.
struct check {
    uint32_t argument;
    struct view view;
    slot_t slot;
};

struct inspection {
    struct cargo cargo;
    struct inspector *inspector;
    size_t count;
    struct check checks[];
};

static bool wants(const char *kernel, uint64_t number)
{
    (void)kernel, (void)number;
    return settings.guards;
}

static void unload(struct cargo *cargo, const struct sampling *sampling)
{
    const struct inspection *inspection = (const struct inspection *)cargo;
    for (size_t i = 0; i < inspection->count; i++) {
        const struct check *check = &inspection->checks[i];
        if (check->slot == NO_SLOT)
            continue;
        int64_t first = 0, last = 0;
        bool is_hit =
            inspector_read(inspection->inspector, check->slot, &check->view, &first, &last);
        EMIT(guard, .call_tid = sampling->tid, .call = sampling->seq, .moment = TRACE_moment_after,
             .argument = check->argument,
             .verdict = is_hit ? TRACE_guard_overwritten : TRACE_guard_intact,
             .first = (uint64_t)first, .last = (uint64_t)last);
    }
}

static void free_inspection(struct cargo *cargo)
{
    struct inspection *inspection = (struct inspection *)cargo;
    for (size_t i = 0; i < inspection->count; i++)
        inspector_free_slot(inspection->inspector, inspection->checks[i].slot);
    inspector_drop(inspection->inspector);
    free(inspection);
}

static void tell(const struct call *launch, enum trace_moment_kind moment, uint32_t argument,
                 enum trace_guard_kind verdict)
{
    EMIT(guard, .call_tid = recorder_thread()->writer.tid, .call = launch->seq, .moment = moment,
         .argument = argument, .verdict = verdict);
}

static void miss(const struct call *launch)
{
    tell(launch, TRACE_moment_before, 0, TRACE_guard_unchecked);
}

static bool add_check(struct inspection *inspection, struct chain *chain, const struct bound *bound)
{
    struct check check = {.argument = bound->argument};
    if (bound->is_off_limits || !zones_find((cl_mem)bound->handle, &check.view) ||
        check.view.is_image)
        return false;
    for (size_t i = 0; i < inspection->count; i++) {
        if (inspection->checks[i].view.padded == check.view.padded)
            return true;
    }
    if (!inspection->inspector)
        inspection->inspector = inspector_hold(chain);
    if (!inspection->inspector || !inspector_paint(inspection->inspector, chain, &check.view))
        return false;
    inspection->checks[inspection->count++] = check;
    return true;
}

static void paint(struct chain *chain)
{
    const struct call *launch = chain->command->call;
    struct inspection *inspection =
        calloc(1, sizeof *inspection + chain->bound_count * sizeof *inspection->checks);
    if (!inspection) {
        miss(launch);
        return;
    }
    inspection->cargo = (struct cargo){.unload = unload, .free = free_inspection};
    chain_load(chain, &inspection->cargo);
    // Before any paint, which may wipe out what an unordered launch has done.
    tell(launch, TRACE_moment_before, 0, TRACE_guard_intact);
    for (size_t i = 0; i < chain->bound_count; i++) {
        if (!add_check(inspection, chain, &chain->bound[i]))
            tell(launch, TRACE_moment_after, chain->bound[i].argument, TRACE_guard_unchecked);
    }
}

static void ride(struct chain *chain)
{
    if (chain->moment == TRACE_moment_before) {
        paint(chain);
        return;
    }
    struct cargo *cargo = chain->sampling->cargo;
    while (cargo && cargo->unload != unload)
        cargo = cargo->next;
    struct inspection *inspection = (struct inspection *)cargo;
    for (size_t i = 0; inspection && i < inspection->count; i++) {
        struct check *check = &inspection->checks[i];
        check->slot = inspector_check(inspection->inspector, chain, &check->view);
    }
}

const struct rider guards_rider = {.wants = wants, .ride = ride, .miss = miss};
