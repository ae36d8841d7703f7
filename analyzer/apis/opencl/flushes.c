// Finds commands that ran to their end behind a command of a queue that nothing had flushed.
#include "analyzer/apis/opencl/functions.h"
#include "analyzer/model/text.h"
#include "analyzer/rules/report.h"

// Times are the process's count of calls.
typedef struct {
    GHashTable *flushes; // a queue's handle to the time of its latest flush
    GHashTable *waiters; // a command to an event of another queue's, not flushed, that it waits for
} Flushes;

static void clear_flushes(void *data)
{
    Flushes *flushes = data;
    g_clear_pointer(&flushes->flushes, g_hash_table_unref);
    g_clear_pointer(&flushes->waiters, g_hash_table_unref);
}

static const LdcStateClass flushes_class = {sizeof(Flushes), clear_flushes};

static Flushes *flushes_of(LdcProcess *process)
{
    Flushes *flushes = ldc_states_get(&process->states, &flushes_class);
    if (!flushes->flushes) {
        flushes->flushes = g_hash_table_new(NULL, NULL);
        flushes->waiters = g_hash_table_new_full(NULL, NULL, NULL, ldc_object_drop);
    }
    return flushes;
}

static void note_flush(LdcProcess *process, uint64_t queue)
{
    g_hash_table_insert(flushes_of(process)->flushes, LDC_KEY(queue), LDC_KEY(process->calls));
}

static bool is_flushed(const Flushes *flushes, const LdcEvent *event)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(flushes->flushes, LDC_KEY(event->queue))) >=
           event->object.made_at;
}

// A blocking command, a wait and the release of a queue flush as clFlush does.
static void on_called(void *report, const LdcCall *call)
{
    (void)report;
    const LdcRecord *record = call->record;
    LdcProcess *process = call->process;
    if (call->function->role == LDC_ROLE_FLUSH)
        note_flush(process, ldc_word(record->as.call.arguments, 0));
    else if (record->kind == LDC_RECORD_RELEASE &&
             call->function->parameters[0].kind == LDC_OBJECT_QUEUE)
        note_flush(process, record->as.reference.handle);
    else if (record->queue && (record->blocking || record->kind == LDC_RECORD_WAIT))
        note_flush(process, record->queue);
    for (size_t i = 0; record->kind == LDC_RECORD_WAIT && i < record->waits.count; i++) {
        const LdcEvent *event = ldc_process_find(process, record->waits.items[i], LDC_OBJECT_EVENT);
        if (event)
            note_flush(process, event->queue);
    }
}

static void on_enqueued(void *report, LdcCommand *command)
{
    (void)report;
    const LdcRecord *record = command->call.record;
    LdcProcess *process = command->call.process;
    for (size_t i = 0; command->call.status == 0 && i < record->waits.count; i++) {
        LdcEvent *event = ldc_process_find(process, record->waits.items[i], LDC_OBJECT_EVENT);
        if (event && event->is_placed && event->queue && event->queue != record->queue &&
            ldc_command_api(command) == &ldc_opencl_api && !ldc_stamp_is_complete(&event->stamp) &&
            !is_flushed(flushes_of(process), event))
            g_hash_table_insert(flushes_of(process)->waiters, command, ldc_object_hold(event));
    }
}

static void on_retired(void *report, LdcCommand *command)
{
    const LdcProcess *process = command->call.process;
    const Flushes *flushes = ldc_states_find(&process->states, &flushes_class);
    const LdcEvent *event = flushes ? g_hash_table_lookup(flushes->waiters, command) : NULL;
    if (!event)
        return;
    LdcFinding *finding =
        ldc_stamp_is_complete(&command->stamp) && !is_flushed(flushes, event) &&
                !process->has_gaps && !process->unfollowed_calls
            ? ldc_report_add(report, &(LdcCause){&ldc_rule_missing_flush, .command = command})
            : NULL;
    if (finding) {
        ldc_finding_say(finding,
                        "%s waits for a command of another queue, which is not flushed; a driver "
                        "that holds commands back would hang",
                        ldc_command_text(command));
        ldc_finding_remark(finding, event->object.created, "that command was enqueued here");
        ldc_finding_fix(finding, "call clFlush on that queue before the host waits");
    }
    g_hash_table_remove(flushes->waiters, command);
}

static const LdcObserver observer = {
    .called = on_called, .enqueued = on_enqueued, .retired = on_retired};

const LdcRule ldc_rule_missing_flush = {"missing-flush", LDC_NOTE, &observer};
