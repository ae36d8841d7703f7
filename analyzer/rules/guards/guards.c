// Decides which launch overwrote a guard zone, and counts what was not guarded.
//
// The shim fills the zones before each launch and checks them after it. So a hit, an overwritten
// zone, belongs to that launch unless another launch on the buffer can have run in between.
#include "analyzer/rules/guards/guards.h"

#include "analyzer/model/text.h"
#include "analyzer/rules/guards/hits.h"
#include "analyzer/rules/kernel_bounds.h"

// The launches on one storage since the last moment at which none was awaiting its verdict.
typedef struct {
    size_t waiting;
    LdcCommand *latest;
    bool has_unordered;      // two of them are unordered
    LdcCommand *suspects[2]; // the first that may write outside
    size_t index;            // the argument through which the first suspect may
    bool is_explained;       // an overrun of one of them is reported
} Group;

// One memory argument. Of several on one storage, the first stands for all.
typedef struct {
    bool is_waiting;
    bool is_suspect, is_reported;
    size_t index;    // of the argument that is the suspect
    LdcGuardGap gap; // LDC_GUARD_GAPS where there is none
} GuardedArgument;

typedef struct {
    bool is_explained;           // an overrun of this launch is reported
    GuardedArgument arguments[]; // by argument
} GuardedLaunch;

static LdcStorage *storage_of(const LdcLaunch *launch, size_t index)
{
    const LdcMemory *memory = launch->arguments[index].memory;
    return memory ? memory->storage : NULL;
}

static size_t first_on_storage(const LdcLaunch *launch, size_t index)
{
    size_t first = 0;
    while (storage_of(launch, first) != storage_of(launch, index))
        first++;
    return first;
}

static void free_group(void *data)
{
    Group *group = data;
    g_clear_pointer(&group->latest, ldc_command_drop);
    for (size_t i = 0; i < G_N_ELEMENTS(group->suspects); i++)
        g_clear_pointer(&group->suspects[i], ldc_command_drop);
    g_free(group);
}

// Two threads' commands can interleave even in an in-order queue.
static bool runs_before(const LdcCommand *earlier, const LdcCommand *later)
{
    return earlier->is_ordered && later->is_ordered && !later->call.process->is_coarse &&
           (ldc_stamp_is_complete(&earlier->stamp) ||
            (earlier->call.tid == later->call.tid &&
             ldc_stamp_precedes(&earlier->stamp, &later->stamp)));
}

static void join(LdcGuards *guards, LdcCommand *command, LdcStorage *storage,
                 const GuardedArgument *argument)
{
    Group *group = g_hash_table_lookup(guards->groups, storage);
    if (!group)
        g_hash_table_insert(guards->groups, storage, group = g_new0(Group, 1));
    group->waiting++;
    group->has_unordered |= group->latest && !runs_before(group->latest, command);
    group->is_explained |= argument->is_reported;
    g_clear_pointer(&group->latest, ldc_command_drop);
    group->latest = ldc_command_hold(command);
    if (argument->is_suspect && !group->suspects[0]) {
        group->suspects[0] = ldc_command_hold(command);
        group->index = argument->index;
    } else if (argument->is_suspect && !group->suspects[1]) {
        group->suspects[1] = ldc_command_hold(command);
    }
}

static void leave(LdcGuards *guards, const LdcStorage *storage, GuardedArgument *argument,
                  LdcGuardGap gap)
{
    Group *group = g_hash_table_lookup(guards->groups, storage);
    argument->gap = gap;
    argument->is_waiting = false;
    if (--group->waiting == 0)
        g_hash_table_remove(guards->groups, storage);
}

static bool may_overrun(const LdcCommand *command, size_t index, const LdcFootprint *footprints)
{
    const LdcLaunch *launch = &command->launch;
    LdcExtent room;
    if (!footprints && launch->parameters && launch->parameters[index].is_const &&
        ldc_command_api(command)->trusts_const)
        return false;
    if (!footprints || !ldc_bounds_find_room(command, index, &room))
        return !footprints;
    LdcExtent reach = footprints[index].extents[LDC_WRITE];
    return reach.begin < reach.end && (reach.begin < room.begin || reach.end > room.end);
}

static GuardedLaunch *begin_launch(LdcGuards *guards, LdcCommand *command)
{
    const LdcLaunch *launch = &command->launch;
    size_t count = launch->argument_count;
    GuardedLaunch *guarded = g_malloc0(sizeof *guarded + count * sizeof *guarded->arguments);
    // A launch with no accesses may have no work-items, and then has no footprints.
    g_autofree LdcFootprint *footprints =
        launch->unanalyzed || !command->access_count
            ? NULL
            : g_memdup2(ldc_invocation_footprints(&launch->invocation), count * sizeof *footprints);
    for (size_t i = 0; i < count; i++) {
        guarded->arguments[i].gap = LDC_GUARD_GAPS;
        if (!storage_of(launch, i))
            continue;
        GuardedArgument *argument = &guarded->arguments[first_on_storage(launch, i)];
        const LdcMemory *memory = launch->arguments[i].memory;
        argument->is_waiting = true;
        if (memory->is_unguardable)
            argument->gap = LDC_GAP_ALLOCATOR;
        if (!may_overrun(command, i, footprints))
            continue;
        if (!argument->is_suspect)
            argument->index = i;
        argument->is_suspect = true;
        argument->is_reported |= footprints && ldc_bounds_is_reported(command, i, footprints[i]);
        guarded->is_explained |= argument->is_reported;
    }
    for (size_t i = 0; i < count; i++) {
        if (guarded->arguments[i].is_waiting)
            join(guards, command, storage_of(launch, i), &guarded->arguments[i]);
    }
    g_hash_table_insert(guards->launches, command, guarded);
    return guarded;
}

static void judge(LdcReport *report, GuardedLaunch *guarded, const GuardedArgument *argument,
                  Group *group, const LdcHit *hit)
{
    if (!group->has_unordered && !hit->command->call.process->has_gaps) {
        if (argument->is_suspect && !argument->is_reported)
            ldc_hit_attribute(report, hit, hit->command, argument->index);
        else if (!argument->is_suspect && !guarded->is_explained)
            ldc_hit_report(report, hit, (LdcCommand *[]){NULL, NULL});
        guarded->is_explained = true;
        return;
    }
    if (group->is_explained)
        return;
    group->is_explained = true;
    if (group->suspects[0] && !group->suspects[1] && !hit->command->call.process->has_gaps)
        ldc_hit_attribute(report, hit, group->suspects[0], group->index);
    else if (group->suspects[0] || !hit->command->call.process->has_gaps)
        ldc_hit_report(report, hit, group->suspects);
}

static LdcGuardGap gap_of_unchecked(const LdcMemory *memory)
{
    if (memory->kind == LDC_MEMORY_IMAGE || memory->kind == LDC_MEMORY_PIPE)
        return LDC_GAP_IMAGE;
    if (memory->kind == LDC_MEMORY_SVM)
        return LDC_GAP_SHARED;
    return memory->flags & LDC_MEMORY_USE_HOST ? LDC_GAP_HOST : LDC_GAP_UNPADDED;
}

// Far beyond any buffer, and safe to compute with.
static bool is_plausible(uint64_t place)
{
    return place + (UINT64_C(1) << 60) < UINT64_C(1) << 61;
}

static void on_guarded(void *data, LdcCommand *command, const LdcRecord *record)
{
    LdcReport *report = data;
    LdcGuards *guards = &report->guards;
    const LdcLaunch *launch = &command->launch;
    guards->is_on = true;
    if (command->kind != LDC_COMMAND_LAUNCH || command->call.is_node)
        return;
    GuardedLaunch *guarded = g_hash_table_lookup(guards->launches, command);
    if (!guarded)
        guarded = begin_launch(guards, command);
    uint64_t verdict = record->as.sample.verdict;
    if (record->as.sample.moment == LDC_BEFORE) {
        // A launch that is not checked stays in its groups until it is known to be over.
        for (size_t i = 0; verdict == LDC_GUARD_UNCHECKED && i < launch->argument_count; i++) {
            if (guarded->arguments[i].is_waiting && guarded->arguments[i].gap != LDC_GAP_ALLOCATOR)
                guarded->arguments[i].gap = command->call.scope.is_paused ? LDC_GAP_PAUSED
                                            : ldc_command_api(command)->can_capture_commands
                                                ? LDC_GAP_CAPTURING
                                                : LDC_GAP_MISSED;
        }
        return;
    }
    size_t index = ldc_launch_find_argument(launch, record->as.sample.argument);
    const LdcMemory *memory = launch->arguments[index].memory;
    GuardedArgument *argument = &guarded->arguments[first_on_storage(launch, index)];
    if (!memory || !argument->is_waiting)
        return;
    if (verdict == LDC_GUARD_UNCHECKED) {
        argument->gap = gap_of_unchecked(memory);
        return;
    }

    Group *group = g_hash_table_lookup(guards->groups, memory->storage);
    uint64_t origin = memory->range.begin + launch->arguments[index].binding->offset;
    group->has_unordered |= verdict == LDC_GUARD_UNATTRIBUTED;
    if (verdict != LDC_GUARD_INTACT && launch->is_sure && is_plausible(origin) &&
        is_plausible(record->as.sample.first) && is_plausible(record->as.sample.last))
        judge(report, guarded, argument, group,
              &(LdcHit){command, memory, (int64_t)(record->as.sample.first + origin),
                        (int64_t)(record->as.sample.last + origin)});
    LdcGuardGap gap = argument->gap;
    if (!launch->is_sure)
        gap = LDC_GAP_UNANSWERED;
    else if (argument->is_suspect && group->has_unordered)
        gap = LDC_GAP_UNORDERED;
    else if (argument->is_suspect &&
             launch->arguments[argument->index].memory->kind == LDC_MEMORY_SUB_BUFFER)
        gap = LDC_GAP_PART;
    leave(guards, memory->storage, argument, gap);
}

static void count_gap(LdcUnguarded *gap, const LdcLaunch *launch, size_t index)
{
    const LdcMemory *memory = launch->arguments[index].memory;
    if (gap->launches++)
        return;
    if (!gap->reason)
        gap->reason = LDC_WORDING(memory->object.api, unguardable);
    gap->first_kernel = launch->name;
    gap->first_memory = g_strdup(ldc_object_text(memory));
}

// The shim cannot put its checks between the nodes of a list.
static void count_node(LdcGuards *guards, const LdcLaunch *launch)
{
    size_t index = 0;
    while (index < launch->argument_count && !storage_of(launch, index))
        index++;
    if (index == launch->argument_count)
        return;
    count_gap(&guards->gaps[LDC_GAP_LIST], launch, index);
    guards->unguarded_launches++;
}

static void on_retired(void *data, LdcCommand *command)
{
    LdcGuards *guards = &((LdcReport *)data)->guards;
    if (guards->is_on && command->call.is_node && command->kind == LDC_COMMAND_LAUNCH)
        count_node(guards, &command->launch);
    GuardedLaunch *guarded = guards->is_on ? g_hash_table_lookup(guards->launches, command) : NULL;
    if (!guarded)
        return;
    const LdcLaunch *launch = &command->launch;
    unsigned counted = 0;
    for (size_t i = 0; i < launch->argument_count; i++) {
        GuardedArgument *argument = &guarded->arguments[i];
        if (argument->is_waiting)
            leave(guards, storage_of(launch, i), argument,
                  argument->gap == LDC_GUARD_GAPS ? LDC_GAP_UNANSWERED : argument->gap);
        if (argument->gap == LDC_GUARD_GAPS || counted >> argument->gap & 1)
            continue;
        counted |= 1U << argument->gap;
        count_gap(&guards->gaps[argument->gap], launch, i);
    }
    guards->unguarded_launches += counted != 0;
    guards->guarded_launches += counted == 0;
    g_hash_table_remove(guards->launches, command);
}

const LdcObserver ldc_guards_observer = {.guarded = on_guarded, .retired = on_retired};

void ldc_guards_init(LdcGuards *guards)
{
    *guards = (LdcGuards){
        .launches = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .groups = g_hash_table_new_full(NULL, NULL, NULL, free_group),
        .gaps = {
            [LDC_GAP_UNANSWERED] = {.cause = "no-result",
                                    .reason = "the trace has no result of the check"},
            [LDC_GAP_MISSED] = {.cause = "not-checked",
                                .reason = "no check could be added, as while a command "
                                          "waits for a user event"},
            [LDC_GAP_IMAGE] = {.cause = "image", .reason = "images and pipes have no zones"},
            [LDC_GAP_SHARED] = {.cause = "svm",
                                .reason = "the allocation could not be given zones"},
            [LDC_GAP_HOST] = {.cause = "host-pointer",
                              .reason = "a CL_MEM_USE_HOST_PTR buffer has no zones"},
            [LDC_GAP_UNPADDED] = {.cause = "no-zones",
                                  .reason = "the buffer could not be given zones, or was "
                                            "mapped for writing"},
            [LDC_GAP_PART] = {.cause = "sub-buffer",
                              .reason = "a sub-buffer has only the zones of its buffer"},
            [LDC_GAP_UNORDERED] = {.cause = "unordered",
                                   .reason = "another launch on the buffer may have run "
                                             "meanwhile, and hidden a hit"},
            [LDC_GAP_LIST] = {.cause = "list",
                              .reason = "no check can be added within a command buffer or a graph"},
            [LDC_GAP_PAUSED] = {.cause = "paused", .reason = "the program had paused checking"},
            [LDC_GAP_ALLOCATOR] = {.cause = "allocator"},
            [LDC_GAP_CAPTURING] = {.cause = "not-checked",
                                   .reason = "no check could be added, as while a stream is "
                                             "being captured"},
        }};
}

void ldc_guards_clear(LdcGuards *guards)
{
    g_hash_table_unref(guards->launches);
    g_hash_table_unref(guards->groups);
    for (size_t i = 0; i < LDC_GUARD_GAPS; i++)
        g_free(guards->gaps[i].first_memory);
}
