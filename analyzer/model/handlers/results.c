// Gives times, samples, digests and the verdicts on guard zones to their commands.
#include "analyzer/model/handlers/results.h"

#include "analyzer/model/handlers/schedule.h"
#include "tracepoints/format.h"

#include <stdlib.h>

static int compare_seq(const void *key, const void *element)
{
    // By the difference, as the numbers wrap around.
    int32_t difference =
        (int32_t)(*(const uint32_t *)key - (*(LdcCommand *const *)element)->call.seq);
    return (difference > 0) - (difference < 0);
}

static LdcCommand *find_command(LdcProcess *process, uint64_t tid, uint64_t call)
{
    const LdcThread *thread = ldc_process_thread(process, tid);
    size_t count = thread->in_flight->len - thread->first_in_flight;
    uint32_t seq = (uint32_t)call;
    LdcCommand **found = count ? bsearch(&seq, thread->in_flight->pdata + thread->first_in_flight,
                                         count, sizeof *found, compare_seq)
                               : NULL;
    return found ? *found : NULL;
}

LdcCommand *ldc_find_sampled_command(LdcProcess *process, const LdcRecord *record)
{
    return find_command(process, record->as.sample.call_tid, record->as.sample.call);
}

void ldc_take_timed(LdcProcess *process, const LdcRecord *record)
{
    const LdcThread *thread = process->thread;
    process->is_timed = true;
    const LdcLastCall *call =
        thread->last.seq == record->as.times.call ? &thread->last : &thread->resumed;
    if (call->function && call->seq == record->as.times.call)
        LDC_NOTIFY(process, timed, process, call, record->as.times.begin,
                   (int64_t)record->as.times.duration);
}

static void note_settled(LdcProcess *process, const LdcCommand *command)
{
    if (!ldc_command_api(command)->awaits_results)
        return;
    ldc_schedule_retire(process, ldc_process_thread(process, command->call.tid));
    LDC_NOTIFY(process, settled);
}

void ldc_take_settled(LdcProcess *process, const LdcRecord *record)
{
    LdcCommand *command = ldc_find_sampled_command(process, record);
    if (!command)
        return;
    uint64_t state = record->as.sample.finished;
    bool is_unfinished = state == TRACE_SETTLED_WATCHED || state == TRACE_SETTLED_RUNNING;
    command->awaits_samples &= is_unfinished;
    command->is_watched |= is_unfinished;
    command->is_seen_done |= state == TRACE_SETTLED_FINISHED;
    command->is_seen_begun |= state == TRACE_SETTLED_BEGUN || state == TRACE_SETTLED_RUNNING;
    command->is_seen_unbegun |= state == TRACE_SETTLED_NOT_BEGUN;
    note_settled(process, command);
}

void ldc_take_executed(LdcProcess *process, const LdcRecord *record)
{
    LdcCommand *command = find_command(process, record->as.times.call_tid, record->as.times.call);
    if (!command || record->as.times.start < record->as.times.queued ||
        record->as.times.end < record->as.times.start)
        return;
    command->times.is_known = true;
    command->times.queued = record->as.times.queued;
    command->times.start = record->as.times.start;
    command->times.end = record->as.times.end;
    note_settled(process, command);
}

static LdcLaunchArgument *sampled_argument(LdcCommand *command, const LdcRecord *record)
{
    size_t index =
        command && command->kind == LDC_COMMAND_LAUNCH && record->as.sample.moment <= LDC_AFTER
            ? ldc_launch_find_argument(&command->launch, record->as.sample.argument)
            : SIZE_MAX;
    return index == SIZE_MAX ? NULL : &command->launch.arguments[index];
}

// The shim trusted `const` or the buffer's flags and kept its old sample, but the kernel may write.
static bool writes_unexpectedly(const LdcCommand *command, const LdcLaunchArgument *argument)
{
    return argument->may_write && !command->launch.unanalyzed;
}

void ldc_take_sample(LdcProcess *process, const LdcRecord *record)
{
    LdcCommand *command = ldc_find_sampled_command(process, record);
    LdcLaunchArgument *argument = sampled_argument(command, record);
    LdcStorage *storage = argument && argument->memory ? argument->memory->storage : NULL;
    if (storage && record->sample_size == 0 && record->as.sample.moment == LDC_AFTER)
        storage->has_stale_samples |= writes_unexpectedly(command, argument);
    if (storage && storage->has_stale_samples && record->as.sample.moment == LDC_BEFORE)
        return;
    g_autoptr(GBytes) bytes = command ? ldc_record_copy_sample(record) : NULL;
    if (!bytes)
        return;
    // The program may rightly have reused the source, if the copy was known to be complete by now.
    if (ldc_command_api(command)->may_sample_late && record->as.sample.moment == LDC_COMPLETION &&
        (ldc_stamp_is_complete(&command->stamp) || command->order_epoch != process->order_epoch))
        return;
    GBytes **place = argument ? &argument->samples[record->as.sample.moment] : NULL;
    if (command->kind == LDC_COMMAND_WRITE)
        LDC_NOTIFY(process, source_changed, command, bytes);
    else if (command->kind == LDC_COMMAND_READ)
        place = &command->sample;
    if (place && !*place)
        *place = g_steal_pointer(&bytes);
}

void ldc_take_digest(LdcProcess *process, const LdcRecord *record)
{
    LdcCommand *command = ldc_find_sampled_command(process, record);
    LdcLaunchArgument *argument = sampled_argument(command, record);
    if (!argument || !argument->memory || argument->digests[record->as.sample.moment])
        return;
    LdcStorage *storage = argument->memory->storage;
    if (record->as.sample.floats.count == 0)
        storage->has_stale_digests |= writes_unexpectedly(command, argument);
    else if (record->as.sample.moment == LDC_AFTER || !storage->has_stale_digests)
        argument->digests[record->as.sample.moment] = ldc_digest_new(record);
}

void ldc_take_watched(LdcProcess *process, const LdcRecord *record)
{
    uint64_t tid = record->as.access.call_tid;
    LDC_NOTIFY(process, watched, process,
               tid ? find_command(process, tid, record->as.access.call) : NULL, record);
}

void ldc_take_guard(LdcProcess *process, const LdcRecord *record)
{
    LdcCommand *command = ldc_find_sampled_command(process, record);
    if (command && (command->kind == LDC_COMMAND_OTHER || command->call.is_node ||
                    sampled_argument(command, record)))
        LDC_NOTIFY(process, guarded, command, record);
}
