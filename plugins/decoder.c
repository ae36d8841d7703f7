// Makes a record of each event, by the plan of its class, and of each loss. The feeder takes them.
#include "plugins/decoder.h"

#include "analyzer/model/api.h"
#include "plugins/damage.h"
#include "plugins/part.h"
#include "plugins/plan.h"

#include <string.h>

enum { RECENT_PLANS = 61 };

// One CTF trace, from its first stream's beginning to its last one's end; or all parts of one.
typedef struct {
    uint64_t number;
    uint64_t open_streams;
    GHashTable *plans; // by event class
    LdcWindow *window; // or NULL
} Trace;

struct LdcDecoder {
    LdcFeeder *feeder;
    LdcSelector *selector;         // or NULL
    GHashTable *traces;            // by trace class
    GHashTable *paused;            // those between two parts, by LDC_PART_OF
    LdcPlan *recent[RECENT_PLANS]; // a cache of their plans
    uint64_t traces_begun;
    uint64_t foreign_events;
    int64_t time;
    uint64_t clock;
};

static void free_trace(void *data)
{
    Trace *trace = data;
    g_hash_table_unref(trace->plans);
    ldc_window_free(trace->window);
    g_free(trace);
}

LdcDecoder *ldc_decoder_new(LdcFeeder *feeder)
{
    LdcDecoder *decoder = g_new(LdcDecoder, 1);
    *decoder = (LdcDecoder){.feeder = feeder,
                            .traces = g_hash_table_new_full(NULL, NULL, NULL, free_trace),
                            .paused = g_hash_table_new_full(NULL, NULL, NULL, free_trace)};
    return decoder;
}

void ldc_decoder_free(LdcDecoder *decoder)
{
    g_hash_table_unref(decoder->traces);
    g_hash_table_unref(decoder->paused);
    g_clear_pointer(&decoder->selector, ldc_selector_free);
    g_free(decoder);
}

void ldc_decoder_select_rank(LdcDecoder *decoder, uint64_t rank)
{
    decoder->selector = ldc_selector_new(rank, decoder->feeder);
}

uint64_t ldc_decoder_foreign_events(const LdcDecoder *decoder)
{
    return decoder->foreign_events;
}

int64_t ldc_decoder_time(const LdcDecoder *decoder)
{
    return decoder->time;
}

uint64_t ldc_decoder_clock(const LdcDecoder *decoder)
{
    return decoder->clock;
}

static const bt_trace_class *class_of(const bt_stream *stream)
{
    return bt_stream_class_borrow_trace_class_const(bt_stream_borrow_class_const(stream));
}

// 0 where the trace's environment has no such number.
static size_t entry_of(const bt_stream *stream, const char *name)
{
    const bt_value *value = bt_trace_borrow_environment_entry_value_by_name_const(
        bt_stream_borrow_trace_const(stream), name);
    return value && bt_value_is_signed_integer(value) ? (size_t)bt_value_integer_signed_get(value)
                                                      : 0;
}

static Trace *trace_of(LdcDecoder *decoder, const bt_stream *stream)
{
    Trace *trace = g_hash_table_lookup(decoder->traces, class_of(stream));
    if (trace)
        return trace;
    if (!g_hash_table_steal_extended(decoder->paused,
                                     GSIZE_TO_POINTER(entry_of(stream, LDC_PART_OF)), NULL,
                                     (void **)&trace)) {
        trace = g_new(Trace, 1);
        *trace = (Trace){.number = decoder->traces_begun++,
                         .plans = g_hash_table_new_full(NULL, NULL, NULL, ldc_plan_free),
                         .window = ldc_window_new(stream)};
    }
    g_hash_table_insert(decoder->traces, (void *)class_of(stream), trace);
    return trace;
}

static LdcPlan *plan_for(LdcDecoder *decoder, const bt_event *event, GError **error)
{
    const bt_event_class *class = bt_event_borrow_class_const(event);
    LdcPlan **recent = &decoder->recent[(uintptr_t) class % RECENT_PLANS];
    if (*recent && (*recent)->class == class)
        return *recent;
    Trace *trace = trace_of(decoder, bt_event_borrow_stream_const(event));
    *recent = g_hash_table_lookup(trace->plans, class);
    if (*recent)
        return *recent;
    LdcPlan *plan = ldc_plan_new(event, error);
    if (!plan)
        return NULL;
    plan->window = trace->window;
    plan->source = trace->number;
    g_hash_table_insert(trace->plans, (void *)class, plan);
    return plan;
}

// INT64_MAX where it overflows.
static int64_t time_of(const bt_clock_snapshot *snapshot)
{
    int64_t time;
    if (bt_clock_snapshot_get_ns_from_origin(snapshot, &time) == 0)
        return time;
    bt_current_thread_clear_error();
    return INT64_MAX;
}

static void note_discarded(LdcDecoder *decoder, uint64_t count, int64_t until)
{
    LdcRecord *record = ldc_record_new(LDC_RECORD_DISCARDED);
    record->as.discarded.count = count;
    record->as.discarded.until = until;
    ldc_feeder_push(decoder->feeder, record);
}

static bool take_event(LdcDecoder *decoder, const bt_message *message, GError **error)
{
    const bt_event *event = bt_message_event_borrow_event_const(message);
    LdcPlan *plan = plan_for(decoder, event, error);
    if (!plan || !plan->schema) {
        decoder->foreign_events++;
        return plan != NULL;
    }
    const bt_clock_snapshot *time = bt_message_event_borrow_default_clock_snapshot_const(message);
    if (plan->window && !ldc_window_spans(plan->window, time))
        return true;
    LdcRecord *record = ldc_record_new(plan->schema->kind);
    record->source = plan->source;
    record->time = decoder->time = time_of(time);
    decoder->clock = bt_clock_snapshot_get_value(time);
    if (!ldc_plan_read(plan, event, decoder->clock, record)) {
        // An event that cannot be read counts as lost.
        ldc_record_free(record);
        note_discarded(decoder, 1, INT64_MIN);
        return true;
    }
    if (record->kind == LDC_RECORD_PROCESS && !ldc_check_format_version(event, error)) {
        ldc_record_free(record);
        return false;
    }
    if (record->function && record->function->api->adapt_record)
        record->function->api->adapt_record(record);
    if (plan->window && !ldc_window_admits(plan->window, record))
        ldc_record_free(record);
    else if (decoder->selector)
        ldc_selector_push(decoder->selector, record);
    else
        ldc_feeder_push(decoder->feeder, record);
    return true;
}

static void take_discarded_events(LdcDecoder *decoder, const bt_message *message)
{
    const bt_stream_class *class =
        bt_stream_borrow_class_const(bt_message_discarded_events_borrow_stream_const(message));
    uint64_t count = 0;
    if (bt_message_discarded_events_get_count(message, &count) !=
        BT_PROPERTY_AVAILABILITY_AVAILABLE)
        count = 0;
    note_discarded(
        decoder, count,
        bt_stream_class_discarded_events_have_default_clock_snapshots(class)
            ? time_of(bt_message_discarded_events_borrow_end_default_clock_snapshot_const(message))
            : INT64_MAX);
}

static void take_discarded_packets(LdcDecoder *decoder, const bt_message *message)
{
    const bt_stream_class *class =
        bt_stream_borrow_class_const(bt_message_discarded_packets_borrow_stream_const(message));
    note_discarded(
        decoder, 0,
        bt_stream_class_discarded_packets_have_default_clock_snapshots(class)
            ? time_of(bt_message_discarded_packets_borrow_end_default_clock_snapshot_const(message))
            : INT64_MAX);
}

static void begin_stream(LdcDecoder *decoder, const bt_stream *stream)
{
    Trace *trace = trace_of(decoder, stream);
    trace->open_streams++;
    LdcRecord *damage = ldc_damage_record_of(stream);
    if (damage) {
        damage->source = trace->number;
        ldc_feeder_push(decoder->feeder, damage);
    }
}

// A plan keeps its trace's metadata in memory, so all go with the last stream.
static void end_stream(LdcDecoder *decoder, const bt_stream *stream)
{
    Trace *trace = trace_of(decoder, stream);
    if (--trace->open_streams)
        return;
    memset(decoder->recent, 0, sizeof decoder->recent);
    size_t kind = entry_of(stream, LDC_PART_KIND);
    if (kind == LDC_PART_CONTINUED) {
        g_hash_table_remove_all(trace->plans);
        g_hash_table_steal(decoder->traces, class_of(stream));
        g_hash_table_insert(decoder->paused, GSIZE_TO_POINTER(entry_of(stream, LDC_PART_OF)),
                            trace);
        return;
    }
    if (trace->window && ldc_window_hides_a_process(trace->window))
        note_discarded(decoder, 0, INT64_MIN);
    LdcRecord *end = ldc_record_new(LDC_RECORD_TRACE_END);
    end->source = trace->number;
    end->as.trace_end.is_interrupted = kind == LDC_PART_BEFORE_GAP;
    ldc_feeder_push(decoder->feeder, end);
    g_hash_table_remove(decoder->traces, class_of(stream));
}

bool ldc_decoder_take(LdcDecoder *decoder, const bt_message *message, GError **error)
{
    bt_message_type type = bt_message_get_type(message);
    if (type == BT_MESSAGE_TYPE_EVENT)
        return take_event(decoder, message, error);
    if (type == BT_MESSAGE_TYPE_DISCARDED_EVENTS)
        take_discarded_events(decoder, message);
    // A ring's overwritten packets are no loss: they precede the window of time that is read.
    else if (type == BT_MESSAGE_TYPE_DISCARDED_PACKETS &&
             !trace_of(decoder, bt_message_discarded_packets_borrow_stream_const(message))->window)
        take_discarded_packets(decoder, message);
    else if (type == BT_MESSAGE_TYPE_MESSAGE_ITERATOR_INACTIVITY)
        decoder->time =
            time_of(bt_message_message_iterator_inactivity_borrow_clock_snapshot_const(message));
    else if (type == BT_MESSAGE_TYPE_STREAM_BEGINNING)
        begin_stream(decoder, bt_message_stream_beginning_borrow_stream_const(message));
    else if (type == BT_MESSAGE_TYPE_STREAM_END)
        end_stream(decoder, bt_message_stream_end_borrow_stream_const(message));
    return true;
}
