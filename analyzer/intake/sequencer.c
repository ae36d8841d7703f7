// A queue of records, and each thread's open calls.
#include "analyzer/intake/sequencer.h"

#include "tracepoints/operators.h"

#include <glib.h>
#include <string.h>

typedef struct {
    uint64_t tid;
    uint32_t next_seq;
    int64_t last_time;
    size_t depth;
    LdcRecord *open[LDC_MAX_CALL_DEPTH]; // by depth; NULL once it has left the queue
    int64_t call_time;
    GQueue operated;  // the launches whose operator is yet to come, the oldest first
    GArray *operands; // of uint64_t: from the records that the next operator's continues; or NULL
} Thread;

static void thread_free(void *data)
{
    Thread *thread = data;
    g_clear_pointer(&thread->operands, g_array_unref);
    g_free(thread);
}

struct LdcSequencer {
    bool from_start;
    GHashTable *threads;
    Thread *latest;
    LdcRecord *first, *last;
    size_t held;
    uint64_t seen, missing;
    int64_t start_time;
};

LdcSequencer *ldc_sequencer_new(bool from_start)
{
    LdcSequencer *sequencer = g_new0(LdcSequencer, 1);
    sequencer->from_start = from_start;
    sequencer->threads = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, thread_free);
    return sequencer;
}

void ldc_sequencer_free(LdcSequencer *sequencer)
{
    for (LdcRecord *record; (record = ldc_sequencer_pop(sequencer, true));)
        ldc_record_free(record);
    g_hash_table_unref(sequencer->threads);
    g_free(sequencer);
}

static Thread *thread_of(LdcSequencer *sequencer, const LdcRecord *record)
{
    Thread *thread = sequencer->latest;
    if (!thread || thread->tid != record->tid)
        thread = g_hash_table_lookup(sequencer->threads, &record->tid);
    if (!thread) {
        thread = g_new(Thread, 1);
        *thread = (Thread){.tid = record->tid,
                           .next_seq = sequencer->from_start ? 0 : (uint32_t)record->seq,
                           .last_time = sequencer->start_time};
        g_hash_table_insert(sequencer->threads, &thread->tid, thread);
    }
    return sequencer->latest = thread;
}

static LdcRecord **open_call(Thread *thread)
{
    return &thread->open[MIN(thread->depth, LDC_MAX_CALL_DEPTH - 1)];
}

static void close_call(LdcRecord **call)
{
    if (*call)
        (*call)->is_open = false;
    *call = NULL;
}

static void doubt(LdcRecord *record, int64_t since)
{
    record->is_doubtful = true;
    record->doubtful_since = since;
}

// Its first operands may be among the events that were lost.
static void give_up_operators(Thread *thread)
{
    for (LdcRecord *launch; (launch = g_queue_pop_head(&thread->operated));) {
        launch->as.launch.operated = false;
        launch->as.launch.values.count = 0;
    }
    g_clear_pointer(&thread->operands, g_array_unref);
}

// Gathers the operands in the last of an operator's records. Returns whether this is that one.
static bool join_operands(Thread *thread, LdcRecord *record)
{
    LdcWords *words = &record->as.operation.operands;
    bool is_continued = record->as.operation.traits & TRACE_OPERATOR_CONTINUED;
    if (is_continued && !thread->operands)
        thread->operands = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    if (!thread->operands)
        return true;
    if (thread->operands->len + words->count > TRACE_MAX_OPERAND_WORDS) {
        give_up_operators(thread);
        return false;
    }
    g_array_append_vals(thread->operands, words->items, (guint)words->count);
    if (is_continued)
        return false;
    size_t size = thread->operands->len * sizeof(uint64_t);
    if (size)
        *words = (LdcWords){memcpy(ldc_record_allocate(record, size), thread->operands->data, size),
                            thread->operands->len};
    g_clear_pointer(&thread->operands, g_array_unref);
    return true;
}

// The operators within this one have taken their own launches already.
static void link_to_launches(Thread *thread, const LdcRecord *operation)
{
    LdcRecord *launch;
    for (bool is_last = true;
         (launch = g_queue_peek_tail(&thread->operated)) &&
         (int32_t)((uint32_t)launch->seq - (uint32_t)operation->as.operation.first) >= 0;
         is_last = false) {
        g_queue_pop_tail(&thread->operated);
        launch->operation = operation;
        launch->ends_operation = is_last;
    }
}

static bool awaits_operator(const LdcRecord *record)
{
    return record->kind == LDC_RECORD_LAUNCH && record->as.launch.operated && !record->operation;
}

static void check_number(LdcSequencer *sequencer, Thread *thread, LdcRecord *record)
{
    uint32_t gap = (uint32_t)record->seq - thread->next_seq;
    if (gap) {
        // Numbers start again where a new thread has the id of one that ended.
        bool is_lost = record->seq != 0;
        for (size_t depth = 0; depth < LDC_MAX_CALL_DEPTH; depth++) {
            if (is_lost && thread->open[depth])
                doubt(thread->open[depth], thread->open[depth]->time);
            close_call(&thread->open[depth]);
        }
        thread->depth = 0;
        give_up_operators(thread);
        if (is_lost) {
            sequencer->missing += gap <= INT32_MAX ? gap : 1;
            doubt(record, thread->last_time);
        }
    }
    thread->next_seq = (uint32_t)record->seq + 1;
    thread->last_time = record->time;
}

static void link_to_call(Thread *thread, LdcRecord *record)
{
    LdcRecord **call = open_call(thread);
    if (awaits_operator(record))
        g_queue_push_tail(&thread->operated, record);
    if (ldc_record_is_call(record)) {
        close_call(call);
        *call = record;
        record->is_open = true;
        thread->call_time = record->time;
        return;
    }
    switch (record->kind) {
    case LDC_RECORD_FAILED:
        if (*call && (*call)->seq == record->as.outcome.call)
            (*call)->failure = record;
        else // the model has taken it for a success
            doubt(record, thread->call_time - 1);
        close_call(call);
        break;
    case LDC_RECORD_RETURNED:
    case LDC_RECORD_END:
        close_call(call);
        break;
    case LDC_RECORD_BACKTRACE:
        if (*call)
            (*call)->backtrace = record;
        break;
    case LDC_RECORD_LIMITS:
        if (*call)
            (*call)->limits = record;
        break;
    case LDC_RECORD_DETAILS:
        if (*call)
            (*call)->details = record;
        break;
    case LDC_RECORD_OPERATOR:
        if (join_operands(thread, record))
            link_to_launches(thread, record);
        break;
    case LDC_RECORD_CALLBACK:
        thread->depth++;
        break;
    case LDC_RECORD_CALLBACK_END:
        close_call(call);
        thread->depth -= thread->depth > 0;
        break;
    default:
        break;
    }
}

void ldc_sequencer_push(LdcSequencer *sequencer, LdcRecord *record)
{
    if (sequencer->seen++ == 0)
        sequencer->start_time = record->time;
    Thread *thread = thread_of(sequencer, record);
    check_number(sequencer, thread, record);
    link_to_call(thread, record);
    *(sequencer->first ? &sequencer->last->next : &sequencer->first) = record;
    sequencer->last = record;
    sequencer->held++;
}

LdcRecord *ldc_sequencer_pop(LdcSequencer *sequencer, bool flush)
{
    LdcRecord *record = sequencer->first;
    if (!record || ((record->is_open || awaits_operator(record)) && !flush &&
                    sequencer->held <= LDC_MAX_HELD_RECORDS))
        return NULL;
    if (awaits_operator(record))
        g_queue_pop_head(&thread_of(sequencer, record)->operated);
    if (record->is_open) {
        Thread *thread = thread_of(sequencer, record);
        for (size_t depth = 0; depth < LDC_MAX_CALL_DEPTH; depth++) {
            if (thread->open[depth] == record)
                thread->open[depth] = NULL;
        }
    }
    sequencer->first = record->next;
    sequencer->held--;
    return record;
}

bool ldc_sequencer_is_overdue(const LdcSequencer *sequencer, int64_t time)
{
    const LdcRecord *record = sequencer->first;
    if (!record || record->time >= time)
        return false;
    // A build is slow and may still fail, so it is waited for. Another plain call changes no live
    // view, so it is given up on only when it holds back other records.
    return record->kind != LDC_RECORD_CALL ||
           (record->next && !(record->function && record->function->role == LDC_ROLE_BUILD));
}

uint64_t ldc_sequencer_seen(const LdcSequencer *sequencer)
{
    return sequencer->seen;
}

uint64_t ldc_sequencer_missing(const LdcSequencer *sequencer)
{
    return sequencer->missing;
}

int64_t ldc_sequencer_first_silence(const LdcSequencer *sequencer)
{
    int64_t earliest = INT64_MAX;
    GHashTableIter threads;
    g_hash_table_iter_init(&threads, sequencer->threads);
    for (void *thread; g_hash_table_iter_next(&threads, NULL, &thread);)
        earliest = MIN(earliest, ((const Thread *)thread)->last_time);
    return earliest;
}
