// Keeps each thread's latest call, and adds to it what the call made and returned.
#include "analyzer/views/show/calls.h"

#include "analyzer/model/text.h"
#include "analyzer/views/show/call_words.h"

#include <inttypes.h>

struct LdcCallLog {
    LdcEntryTaker *take;
    void *data;
    GHashTable *open;         // an LdcThread to its entry
    GHashTable *transferring; // the set of threads whose latest call is a transfer
};

// Whether it stands for a mark or a runtime's event, which does not return as a call does.
static bool function_is_event(const LdcFunction *function)
{
    return function->api->reports_events || function->role == LDC_ROLE_MARK;
}

const char *ldc_entry_result(const LdcEntry *entry)
{
    if (entry->result->len)
        return entry->result->str;
    return function_is_event(entry->call.function) ? NULL : entry->has_returned ? "0" : "?";
}

void ldc_call_log_forget(LdcCallLog *log, LdcEntry *entry)
{
    if (entry->open_in)
        g_hash_table_remove(log->open, g_steal_pointer(&entry->open_in));
}

static LdcEntry *open_entry(const LdcCallLog *log, const LdcProcess *process)
{
    return g_hash_table_lookup(log->open, process->thread);
}

static GString *begin_result(LdcEntry *entry)
{
    return g_string_append(entry->result, entry->result->len ? ", " : "");
}

static void on_called(void *data, const LdcCall *call)
{
    LdcCallLog *log = data;
    const LdcThread *thread = call->process->thread;
    LdcEntry *previous = open_entry(log, call->process), *entry = g_new(LdcEntry, 1);
    if (previous) {
        // From within a callback, the outer call may still return.
        previous->has_returned |= thread->depth == 0;
        ldc_call_log_forget(log, previous);
    }
    bool is_event = function_is_event(call->function);
    *entry = (LdcEntry){.kind = LDC_ENTRY_CALL,
                        .call = *call,
                        .text = g_string_new(NULL),
                        .result = g_string_new(NULL),
                        .has_returned = thread->last.has_returned || is_event,
                        .open_in = is_event ? NULL : thread};
    entry->call.record = NULL;
    ldc_append_call(entry->text, call);
    const LdcObject *made =
        call->record->kind == LDC_RECORD_MEMORY
            ? ldc_process_find(call->process, call->record->as.object.handle, LDC_OBJECT_MEMORY)
            : NULL;
    if (made)
        ldc_append_object(entry->result, made);
    if (call->status != 0)
        ldc_append_status(entry->result, call);
    if (entry->open_in)
        g_hash_table_insert(log->open, (void *)thread, entry);
    if (call->record->kind == LDC_RECORD_TRANSFER)
        g_hash_table_add(log->transferring, (void *)thread);
    else
        g_hash_table_remove(log->transferring, thread);
    log->take(log->data, entry);
}

static void on_object_made(void *log, LdcProcess *process, const LdcObject *object)
{
    LdcEntry *entry = open_entry(log, process);
    // An object that is described at its first use is no result of that call.
    if (entry && entry->call.function->api->describes_lazily &&
        object->created != entry->call.location)
        return;
    if (entry && !object->is_restated && entry->call.seq == process->thread->last.seq) {
        entry->has_returned = true;
        ldc_append_object(begin_result(entry), object);
    }
}

static void on_returned(void *data, LdcProcess *process, const LdcRecord *record)
{
    const LdcCallLog *log = data;
    LdcEntry *entry = open_entry(log, process);
    if (!entry || entry->call.seq != record->as.outcome.call)
        return;
    entry->has_returned = true;
    // That of a transfer is a hash of its bytes.
    if (record->as.outcome.result && !g_hash_table_contains(log->transferring, process->thread))
        g_string_append_printf(begin_result(entry), "0x%" PRIx64, record->as.outcome.result);
}

static gboolean close_if_of(void *thread, void *value, void *data)
{
    (void)thread;
    LdcEntry *entry = value;
    const LdcProcess *process = data;
    if (entry->call.process != process)
        return FALSE;
    entry->has_returned |= process->has_end && entry->open_in == process->thread;
    entry->open_in = NULL;
    return TRUE;
}

static void on_process_ended(void *data, LdcProcess *process)
{
    g_hash_table_foreach_remove(((LdcCallLog *)data)->open, close_if_of, process);
}

LdcCallLog *ldc_call_log_new(LdcModel *model, LdcEntryTaker *take, void *data)
{
    static const LdcObserver observer = {.called = on_called,
                                         .object_made = on_object_made,
                                         .returned = on_returned,
                                         .process_ended = on_process_ended};
    LdcCallLog *log = g_new(LdcCallLog, 1);
    *log = (LdcCallLog){take, data, g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
    ldc_model_subscribe(model, &observer, log);
    return log;
}

void ldc_call_log_free(LdcCallLog *log)
{
    g_hash_table_unref(log->open);
    g_hash_table_unref(log->transferring);
    g_free(log);
}
