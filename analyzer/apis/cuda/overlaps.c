// Compares what such a kernel does before griddepcontrol.wait with all that the other does.
#include "analyzer/apis/cuda/overlaps.h"

#include "analyzer/apis/cuda/functions.h"
#include "analyzer/apis/cuda/launches.h"
#include "analyzer/model/text.h"
#include "analyzer/rules/conflicts.h"

enum { MAX_STREAMS = 1024 };

static void clear_table(void *table)
{
    g_hash_table_unref(*(GHashTable **)table);
}

// From a stream to its latest command, which holds it.
static GHashTable *latest_of(LdcProcess *process)
{
    static const LdcStateClass class = {sizeof(GHashTable *), clear_table};
    GHashTable **table = ldc_states_get(&process->states, &class);
    if (!*table)
        *table = g_hash_table_new_full(NULL, NULL, NULL, ldc_command_drop);
    return *table;
}

// A kernel with no trigger has ended when the next begins, but its stores may not be visible yet.
static bool may_conflict(const LdcAccess *earlier, const LdcAccess *later)
{
    const LdcKernelCode *first = earlier->command->launch.invocation.kernel,
                        *second = later->command->launch.invocation.kernel;
    return earlier->is_valid && later->is_valid &&
           earlier->memory->storage == later->memory->storage &&
           (earlier->direction == LDC_WRITE ||
            (later->direction == LDC_WRITE && ldc_kernel_code_may_trigger(first))) &&
           ldc_ranges_overlap(earlier->region.bounds, later->region.bounds) &&
           !(ldc_kernel_code_is_atomic(first, earlier->parameter, earlier->direction) &&
             ldc_kernel_code_is_atomic(second, later->parameter, later->direction));
}

static void report_conflict(LdcReport *report, const LdcCommand *command, const LdcAccess *earlier,
                            const LdcAccess *later, const LdcConflict *conflict)
{
    LdcFinding *finding = ldc_report_add(report, &(LdcCause){.rule = &ldc_rule_race,
                                                             .command = command,
                                                             .earlier = earlier->command,
                                                             .other = &ldc_cuda_overlaps_observer});
    if (!finding)
        return;
    g_autofree char *bytes = ldc_conflict_describe(conflict, later);
    ldc_finding_say(finding, "%s %s %s before it waits for %s, which %s them",
                    ldc_command_text(command), ldc_verb(later->direction), bytes,
                    ldc_command_text(earlier->command), ldc_verb(earlier->direction));
    ldc_conflict_cite(finding, later, &conflict->witnesses[0]);
    ldc_finding_remark(
        finding, earlier->command->call.location,
        "%s was enqueued here, and programmatic stream serialization lets the two overlap",
        ldc_command_text(earlier->command));
    ldc_finding_fix(finding, "call cudaGridDependencySynchronize() before this access");
}

static void compare(LdcReport *report, const LdcCommand *previous, const LdcCommand *command)
{
    const LdcCall *call = &command->call;
    LdcKernel *kernel =
        ldc_process_find(call->process, call->record->as.launch.kernel, LDC_OBJECT_KERNEL);
    LdcCommand opening = *command;
    opening.launch.invocation.kernel =
        ldc_cuda_find_opening(kernel, call->process->common->compiler);
    const LdcKernelCode *first = previous->launch.invocation.kernel,
                        *second = opening.launch.invocation.kernel;
    if (ldc_kernel_code_unanalyzed(second) || ldc_kernel_code_may_signal(first, second))
        return;
    // What stays open about a part of the kernel is not counted.
    opening.launch.open_questions = UINT_MAX;
    for (size_t i = 0; i < command->access_count; i++) {
        LdcAccess later = command->accesses[i];
        later.command = &opening;
        for (size_t j = 0; j < previous->access_count; j++) {
            LdcConflict conflict;
            if (may_conflict(&previous->accesses[j], &command->accesses[i]) &&
                ldc_conflict_prove(report, &later, &previous->accesses[j], &conflict)) {
                report_conflict(report, command, &previous->accesses[j], &later, &conflict);
                return;
            }
        }
    }
}

static void on_enqueued(void *report, LdcCommand *command)
{
    const LdcCall *call = &command->call;
    if (ldc_command_api(command) != &ldc_cuda_api || call->status != 0 || !command->is_ordered ||
        call->is_node)
        return;
    GHashTable *latest = latest_of(call->process);
    const LdcCommand *previous =
        call->record->details && ldc_word(call->record->details->as.details.numbers, 0)
            ? g_hash_table_lookup(latest, command->queue)
            : NULL;
    if (previous && previous->kind == LDC_COMMAND_LAUNCH && !previous->launch.unanalyzed &&
        command->kind == LDC_COMMAND_LAUNCH && command->launch.footprints &&
        previous->order_epoch == call->process->order_epoch &&
        !ldc_stamp_is_complete(&previous->stamp))
        compare(report, previous, command);
    if (g_hash_table_size(latest) > MAX_STREAMS)
        g_hash_table_remove_all(latest);
    g_hash_table_insert(latest, command->queue, ldc_command_hold(command));
}

const LdcObserver ldc_cuda_overlaps_observer = {.enqueued = on_enqueued};
