// Sorts records by process, and counts what the trace lacks.
#include "analyzer/model/model.h"

#include "analyzer/model/handlers/dispatch.h"
#include "analyzer/model/handlers/progress.h"
#include "analyzer/model/handlers/schedule.h"

#include <string.h>

// Other threads may write a little more after the end marker, so a process is closed only once
// this many others have ended after it.
enum { LINGERING = 16 };

// In a live trace, a call that has not failed after this long counts as a success.
enum { OUTCOME_PATIENCE_NS = 300000000 };

// The `restated` of a process that has written events before. A new thread may write it, and then
// it is numbered 0 without being the process's first record.
enum { RESTATED_AGAIN = 2 };

typedef struct {
    uint64_t key;
    LdcProcess *process;
    LdcSequencer *sequencer;
    bool counts_from_zero;
    uint64_t told_events, told_calls; // by the end marker
    uint64_t ending_tid;              // that wrote it
} Source;

struct LdcModel {
    LdcModelCommon common;
    GHashTable *sources;
    Source *latest;
    GQueue open, ended;   // of Source
    GPtrArray *processes; // closed ones too
    GHashTable *damaged;  // a trace's number to the record that says from when it lacks events
    int64_t lossy_until;
    uint64_t discarded, missing;
    bool awaits_outcomes;
    LdcTotals totals;
};

LdcModel *ldc_model_new(LdcSymbols *symbols, const char *helpers)
{
    LdcModel *model = g_new(LdcModel, 1);
    *model = (LdcModel){
        .common = {.locations = ldc_locations_new(symbols), .compiler = ldc_compiler_new(helpers)},
        .sources = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free),
        .processes = g_ptr_array_new_with_free_func(g_free),
        .damaged = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)ldc_record_free),
        .lossy_until = INT64_MIN,
    };
    for (size_t i = 0; i < LDC_OBSERVER_MEMBERS; i++)
        model->common.subscriptions[i] = g_array_new(FALSE, FALSE, sizeof(LdcSubscription));
    return model;
}

void ldc_model_free(LdcModel *model)
{
    for (size_t i = 0; i < LDC_OBSERVER_MEMBERS; i++)
        g_array_set_size(model->common.subscriptions[i], 0);
    ldc_model_finish(model);
    g_hash_table_unref(model->sources);
    g_hash_table_unref(model->damaged);
    g_ptr_array_unref(model->processes);
    for (size_t i = 0; i < LDC_OBSERVER_MEMBERS; i++)
        g_array_unref(model->common.subscriptions[i]);
    ldc_locations_free(model->common.locations);
    ldc_compiler_free(model->common.compiler);
    g_free(model);
}

void ldc_model_subscribe(LdcModel *model, const LdcObserver *observer, void *data)
{
    LdcSubscription subscription = {observer, data};
    LdcObserverMember members[LDC_OBSERVER_MEMBERS];
    memcpy(members, observer, sizeof members);
    for (size_t i = 0; i < LDC_OBSERVER_MEMBERS; i++) {
        if (members[i])
            g_array_append_val(model->common.subscriptions[i], subscription);
    }
}

static void drain(Source *source, bool flush)
{
    for (LdcRecord *record; (record = ldc_sequencer_pop(source->sequencer, flush));) {
        ldc_dispatch(source->process, record);
        ldc_record_free(record);
    }
}

static void close_source(LdcModel *model, Source *source)
{
    LdcProcess *process = source->process;
    int64_t settled = process->last_time; // calls still held may have lost their outcome
    drain(source, true);
    uint64_t missing = ldc_sequencer_missing(source->sequencer);
    uint64_t accounted = ldc_sequencer_seen(source->sequencer) + missing;
    // The last events of a thread leave no gap behind, so only the end marker's sum shows them
    // lost.
    if (source->counts_from_zero && source->told_events > accounted) {
        missing += source->told_events - accounted;
        process->has_gaps = true;
        ldc_process_distrust(process);
        LDC_NOTIFY(process, doubted, process, ldc_sequencer_first_silence(source->sequencer));
    }
    // Only the end marker can prove that a damaged file held nothing more of this process.
    const LdcRecord *damage = g_hash_table_lookup(model->damaged, LDC_KEY(source->key >> 32));
    if (damage && (missing || !process->has_end || !source->counts_from_zero)) {
        process->has_gaps = true;
        ldc_process_distrust(process);
        LDC_NOTIFY(process, doubted, process, MIN(damage->time, settled));
    }
    LdcTotals *totals = &model->totals;
    model->missing += missing;
    totals->processes += !process->is_interrupted;
    totals->calls += process->has_start ? MAX(process->calls, source->told_calls) : process->calls;
    totals->extension_calls += process->extension_calls;
    totals->unfollowed_calls += process->unfollowed_calls;
    totals->missed = process->missed ? process->missed : totals->missed;
    totals->unadapted = process->unadapted ? process->unadapted : totals->unadapted;
    totals->unended += !process->has_end && !process->is_interrupted;
    totals->joined += !process->has_start && !process->is_interrupted;
    totals->has_losses |= missing > 0;
    totals->is_coarse |= process->is_coarse;

    process->is_closed = true;
    ldc_progress_infer(process);
    ldc_schedule_retire_all(process);
    ldc_process_close(process);
    ldc_sequencer_free(source->sequencer);
    g_queue_remove(process->has_end ? &model->ended : &model->open, source);
    model->latest = NULL;
    g_hash_table_remove(model->sources, &source->key);
}

static Source *source_of(LdcModel *model, const LdcRecord *record)
{
    uint64_t key = record->source << 32 | (uint32_t)record->pid;
    Source *source = model->latest && model->latest->key == key
                         ? model->latest
                         : g_hash_table_lookup(model->sources, &key);
    bool is_first = record->kind == LDC_RECORD_PROCESS && record->seq == 0 &&
                    record->as.process.restated != RESTATED_AGAIN;
    // After an exec, or when a pid is used again.
    if (source && is_first && (source->process->has_end || !record->as.process.restated)) {
        close_source(model, source);
        source = NULL;
    }
    if (!source) {
        source = g_new(Source, 1);
        *source = (Source){.key = key,
                           .process = ldc_process_new(&model->common, record->pid),
                           .sequencer = ldc_sequencer_new(is_first),
                           .counts_from_zero = is_first};
        source->process->has_start = is_first && !record->as.process.restated;
        // The call that allowed it may be among those that are missing.
        source->process->has_indirect_access = !source->process->has_start;
        source->process->start_time = record->time;
        g_hash_table_insert(model->sources, &source->key, source);
        g_queue_push_tail(&model->open, source);
        g_ptr_array_add(model->processes, source->process);
    }
    return model->latest = source;
}

static void set_ended(LdcModel *model, Source *source, bool has_end)
{
    g_queue_remove(source->process->has_end ? &model->ended : &model->open, source);
    g_queue_push_tail(has_end ? &model->ended : &model->open, source);
    source->process->has_end = has_end;
}

// These records bypass the sequencer. A call that it holds needs the sites of its backtrace, and
// those come after the call.
static void take_at_once(LdcModel *model, Source *source, const LdcRecord *record)
{
    LdcProcess *process = source->process;
    if (record->kind == LDC_RECORD_SITE) {
        ldc_process_add_site(process, record);
    } else if (record->kind == LDC_RECORD_UNLOADED) {
        ldc_process_unload_site(process, record);
    } else if (record->kind == LDC_RECORD_LINE) {
        ldc_process_add_line(process, record);
    } else if (record->kind == LDC_RECORD_STACK) {
        ldc_process_add_stack(process, record);
    } else if (record->kind == LDC_RECORD_PROCESS) {
        process->program = g_intern_string(record->as.process.program);
        process->version = record->as.process.version;
    } else if (record->kind == LDC_RECORD_RANK) {
        process->rank = (int32_t)record->as.process.rank;
    } else if (record->kind == LDC_RECORD_END) {
        process->ending = (LdcEnding)record->as.end.how;
        source->told_events = record->as.end.events + 1;
        source->ending_tid = record->tid;
        source->told_calls = record->as.end.calls;
        set_ended(model, source, true);
    } else if (process->has_end && process->ending == LDC_END_EXEC &&
               record->tid == source->ending_tid && ldc_record_is_call(record)) {
        set_ended(model, source, false); // the exec failed
    }
}

static void close_trace(LdcModel *model, GQueue *sources, const LdcRecord *end)
{
    for (const GList *link = sources->head; link;) {
        Source *source = link->data;
        link = link->next;
        if (source->key >> 32 != end->source)
            continue;
        source->process->is_interrupted = end->as.trace_end.is_interrupted;
        close_source(model, source);
    }
}

void ldc_model_feed(LdcModel *model, LdcRecord *record)
{
    if (record->kind == LDC_RECORD_TRACE_END) {
        close_trace(model, &model->ended, record);
        close_trace(model, &model->open, record);
        ldc_record_free(record);
        return;
    }
    if (record->kind == LDC_RECORD_DISCARDED && record->as.discarded.is_lasting) {
        model->totals.has_losses = true;
        g_hash_table_insert(model->damaged, LDC_KEY(record->source), record);
        return;
    }
    if (record->kind == LDC_RECORD_DISCARDED) {
        model->discarded += record->as.discarded.count;
        model->totals.has_losses = true;
        model->lossy_until = MAX(model->lossy_until, record->as.discarded.until);
        ldc_record_free(record);
        return;
    }
    model->totals.events++;
    Source *source = source_of(model, record);
    bool is_end = record->kind == LDC_RECORD_END;
    take_at_once(model, source, record);
    if (record->time <= model->lossy_until) {
        record->is_doubtful = true;
        record->doubtful_since = record->time;
    }
    ldc_sequencer_push(source->sequencer, record);
    drain(source, is_end);
    if (model->ended.length > LINGERING)
        close_source(model, g_queue_peek_head(&model->ended));
}

void ldc_model_await_outcomes(LdcModel *model)
{
    model->awaits_outcomes = true;
}

void ldc_model_advance(LdcModel *model, int64_t time)
{
    for (const GList *link = model->open.head; link && !model->awaits_outcomes; link = link->next) {
        Source *source = link->data;
        while (ldc_sequencer_is_overdue(source->sequencer, time - OUTCOME_PATIENCE_NS)) {
            LdcRecord *record = ldc_sequencer_pop(source->sequencer, true);
            ldc_dispatch(source->process, record);
            ldc_record_free(record);
            drain(source, false);
        }
    }
    LDC_NOTIFY_MODEL(&model->common, advanced, time);
}

static void feed(void *model, LdcRecord *record)
{
    ldc_model_feed(model, record);
}

static void advance(void *model, int64_t time)
{
    ldc_model_advance(model, time);
}

LdcFeeder *ldc_model_start_feeder(LdcModel *model)
{
    return ldc_feeder_new((LdcConsumer){feed, advance, model});
}

void ldc_model_show_simulations(LdcModel *model, void (*show)(void))
{
    model->common.show_simulation = show;
}

bool ldc_model_is_running(const LdcModel *model)
{
    return model->totals.recording.is_running;
}

void ldc_model_note_recording(LdcModel *model, const LdcRecordingFacts *facts)
{
    model->totals.recording = (LdcRecordingFacts){g_intern_string(facts->ending),
                                                  g_intern_string(facts->fault),
                                                  g_intern_string(facts->recorded_rank),
                                                  facts->processes,
                                                  facts->unrecorded,
                                                  facts->is_running};
}

const LdcTotals *ldc_model_finish(LdcModel *model)
{
    for (Source *source;
         (source = g_queue_peek_head(model->ended.length ? &model->ended : &model->open));)
        close_source(model, source);
    // The tracer and the sequencer count the same lost events, and either can miss some.
    model->totals.lost_events = MAX(model->discarded, model->missing);
    return &model->totals;
}
