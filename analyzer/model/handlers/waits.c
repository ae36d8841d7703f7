// Waits, polls, callbacks, and the returns of calls.
#include "analyzer/model/handlers/waits.h"

#include "analyzer/model/handlers/schedule.h"

static void note_waited(LdcProcess *process)
{
    ldc_schedule_retire(process, process->thread);
    LDC_NOTIFY(process, waited);
}

static void clear_stamp(void *stamp)
{
    ldc_stamp_clear(stamp);
}

static LdcOpenCall *begin_wait(const LdcCall *call)
{
    LdcOpenCall *open = ldc_thread_call(call->process->thread);
    open->waits = g_array_new(FALSE, FALSE, sizeof(LdcStamp));
    g_array_set_clear_func(open->waits, clear_stamp);
    return open;
}

GArray *ldc_waits_begin_implied(const LdcCall *call)
{
    call->process->thread->last.can_block = true;
    return begin_wait(call)->waits;
}

void ldc_take_wait(const LdcCall *call)
{
    LdcOpenCall *open = begin_wait(call);
    const LdcRecord *record = call->record;
    uint64_t order = call->process->order_epoch;
    for (size_t i = 0; i < record->waits.count; i++) {
        LdcStamp stamp = ldc_stamp_copy(ldc_schedule_stamp_of(call, record->waits.items[i]));
        g_array_append_val(open->waits, stamp);
    }
    const LdcQueue *queue = ldc_process_use(call, record->queue, LDC_OBJECT_QUEUE);
    if (queue) {
        LdcStamp stamp = ldc_timeline_now(&queue->timeline);
        g_array_append_val(open->waits, stamp);
    }
    const LdcApi *api = call->function->api;
    bool is_known = api->extend_wait && api->extend_wait(call, queue, open->waits);
    open->is_opaque = order != call->process->order_epoch ||
                      (record->queue && !is_known && !ldc_process_trusts(call->process, queue));
    // A wait also fails where a command has ended in an error, and it has waited then.
    if (call->status != 0)
        call->process->order_epoch++;
}

static void add_event(LdcProcess *process, uint64_t handle, const LdcOpenCall *call)
{
    LdcEvent *event = ldc_object_new(LDC_OBJECT_EVENT, handle);
    event->object.created = call->location;
    event->is_placed = call->command && call->command->is_ordered;
    if (call->command)
        event->stamp = ldc_stamp_copy(&call->command->stamp);
    if (event->is_placed)
        event->queue = call->command->queue->object.handle;
    ldc_process_add(process, &event->object);
}

void ldc_take_returned(LdcProcess *process, const LdcRecord *record)
{
    LdcOpenCall *call = ldc_thread_call(process->thread);
    process->thread->last.has_returned |= process->thread->last.seq == record->as.outcome.call;
    if (call->seq != record->as.outcome.call)
        ldc_open_call_clear(call);
    LdcCommand *command = call->command;
    if (record->as.outcome.event)
        add_event(process, record->as.outcome.event, call);
    if (command && !command->sample)
        command->sample = ldc_record_copy_sample(record);
    if (command && command->kind == LDC_COMMAND_MAP) {
        command->mapping.pointer = record->as.outcome.result;
        ldc_schedule_note_mapped_bytes(process, command);
    }

    LDC_NOTIFY(process, returned, process, record);

    bool has_waited = call->waits || (command && command->is_blocking);
    if (command && command->is_blocking)
        ldc_stamp_complete(&command->stamp);
    for (guint i = 0; call->waits && i < call->waits->len; i++)
        ldc_stamp_complete(&g_array_index(call->waits, LdcStamp, i));
    if (call->is_opaque)
        ldc_process_forget(process);
    else if (has_waited && command && !command->is_ordered)
        process->order_epoch++;
    ldc_open_call_clear(call);
    if (has_waited)
        note_waited(process);
}

void ldc_waits_complete_event(LdcProcess *process, const LdcEvent *event)
{
    if (!event || !event->is_placed || !ldc_process_trusts(process, event))
        process->order_epoch++;
    if (event && !event->is_user)
        ldc_stamp_complete(&event->stamp);
    note_waited(process);
}

// By the specification a poll is no synchronization point, but on common drivers it acts as one.
void ldc_take_polled(LdcProcess *process, const LdcRecord *record)
{
    if (record->as.notice.status <= 0)
        ldc_waits_complete_event(
            process, ldc_process_find(process, record->as.notice.handle, LDC_OBJECT_EVENT));
}

void ldc_take_callback(LdcProcess *process, const LdcRecord *record)
{
    LdcThread *thread = process->thread;
    thread->interrupted[MIN(thread->depth, LDC_MAX_CALL_DEPTH - 1)] = thread->last;
    thread->depth++;
    LdcObject *object = g_hash_table_lookup(process->objects, LDC_KEY(record->as.notice.handle));
    // The handle is good for as long as the callback runs, even where the last release comes first.
    if (object)
        object->callbacks++;
    LdcCallbackKind kind = (LdcCallbackKind)record->as.notice.kind;
    if (kind == LDC_CALLBACK_EVENT)
        ldc_take_polled(process, record);
    else if (kind == LDC_CALLBACK_HOST)
        ldc_schedule_begin_host_function(process, record->as.notice.handle);
    else if (kind == LDC_CALLBACK_DESTRUCTOR || kind == LDC_CALLBACK_FREE)
        process->order_epoch++; // all commands that used the object are complete
}

void ldc_take_callback_end(LdcProcess *process, const LdcRecord *record)
{
    LdcObject *object = g_hash_table_lookup(process->objects, LDC_KEY(record->as.reference.handle));
    if (object && object->callbacks)
        object->callbacks--;
    ldc_schedule_end_host_function(process, record->as.reference.handle);
    LdcThread *thread = process->thread;
    ldc_open_call_clear(ldc_thread_call(thread));
    thread->depth -= thread->depth > 0;
    thread->resumed = thread->interrupted[MIN(thread->depth, LDC_MAX_CALL_DEPTH - 1)];
}
