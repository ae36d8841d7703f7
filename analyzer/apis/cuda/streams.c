// Keeps the latest command of each busy stream, as a destroyed stream's commands still run.
#include "analyzer/apis/cuda/streams.h"

#include "analyzer/model/handlers/waits.h"

// Of one context. The tables lead from a lane to its latest stamp.
typedef struct {
    LdcStamp legacy;
    GHashTable *busy;
    GHashTable *unjoined; // blocking streams with a command since the legacy stream's last
    guint sweep_at;
} Streams;

static void stamp_free(void *stamp)
{
    ldc_stamp_clear(stamp);
    g_free(stamp);
}

static void streams_free(void *data)
{
    Streams *streams = data;
    ldc_stamp_clear(&streams->legacy);
    g_hash_table_unref(streams->unjoined);
    g_hash_table_unref(streams->busy);
    g_free(streams);
}

static void clear_contexts(void *table)
{
    g_hash_table_unref(*(GHashTable **)table);
}

// A context's handle to its Streams.
static GHashTable *contexts_of(LdcProcess *process)
{
    static const LdcStateClass class = {sizeof(GHashTable *), clear_contexts};
    GHashTable **table = ldc_states_get(&process->states, &class);
    if (!*table)
        *table = g_hash_table_new_full(NULL, NULL, NULL, streams_free);
    return *table;
}

static Streams *streams_of(LdcProcess *process, uint64_t context)
{
    Streams *streams = g_hash_table_lookup(contexts_of(process), LDC_KEY(context));
    if (!streams) {
        streams = g_new(Streams, 1);
        *streams = (Streams){.busy = g_hash_table_new_full(NULL, NULL, NULL, stamp_free),
                             .unjoined = g_hash_table_new(NULL, NULL)};
        g_hash_table_insert(contexts_of(process), LDC_KEY(context), streams);
    }
    return streams;
}

static gboolean is_over(void *lane, void *stamp, void *unused)
{
    (void)lane, (void)unused;
    return ldc_stamp_is_complete(stamp);
}

static void sweep(Streams *streams)
{
    g_hash_table_foreach_remove(streams->unjoined, is_over, NULL);
    g_hash_table_foreach_remove(streams->busy, is_over, NULL);
    streams->sweep_at = 2 * g_hash_table_size(streams->busy) + 16;
}

static void append_all(GArray *waits, GHashTable *stamps, bool copies)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, stamps);
    for (void *stamp; g_hash_table_iter_next(&all, NULL, &stamp);) {
        LdcStamp value = copies ? ldc_stamp_copy(stamp) : *(const LdcStamp *)stamp;
        g_array_append_val(waits, value);
    }
}

// Appends the stamps that a new command of the stream follows without an event. They are no copies.
static void list_implied(const Streams *streams, const LdcQueue *stream, GArray *waits)
{
    if (stream->properties & LDC_QUEUE_DEFAULT) {
        append_all(waits, streams->unjoined, false);
    } else if (stream->properties & LDC_QUEUE_JOINS_DEFAULT &&
               !g_hash_table_contains(streams->unjoined, stream->timeline.lane)) {
        g_array_append_val(waits, streams->legacy);
    }
}

static void note_command(Streams *streams, const LdcQueue *stream, const LdcStamp *stamp)
{
    if (g_hash_table_size(streams->busy) >= streams->sweep_at)
        sweep(streams);
    LdcStamp *latest = g_hash_table_lookup(streams->busy, stamp->lane);
    if (!latest)
        g_hash_table_insert(streams->busy, stamp->lane, latest = g_new0(LdcStamp, 1));
    ldc_stamp_assign(latest, stamp);
    if (stream->properties & LDC_QUEUE_DEFAULT) {
        ldc_stamp_assign(&streams->legacy, stamp);
        if (g_hash_table_size(streams->unjoined))
            g_hash_table_remove_all(streams->unjoined);
    } else if (stream->properties & LDC_QUEUE_JOINS_DEFAULT) {
        g_hash_table_insert(streams->unjoined, stamp->lane, latest);
    }
}

LdcStamp ldc_cuda_enqueue(LdcProcess *process, LdcQueue *stream, const LdcStamp *events,
                          size_t count)
{
    Streams *streams = streams_of(process, stream->context);
    g_autoptr(GArray) waits = g_array_new(FALSE, FALSE, sizeof(LdcStamp));
    g_array_append_vals(waits, events, (guint)count);
    list_implied(streams, stream, waits);
    LdcStamp stamp = ldc_timeline_enqueue(&stream->timeline, LDC_STEP_PLAIN,
                                          (LdcStamp *)waits->data, waits->len, &process->is_coarse);
    note_command(streams, stream, &stamp);
    return stamp;
}

static void cover_all(void *context, void *streams, void *waits)
{
    (void)context;
    sweep(streams);
    append_all(waits, ((Streams *)streams)->busy, true);
}

bool ldc_cuda_extend_wait(const LdcCall *call, const LdcQueue *stream, GArray *waits)
{
    if (stream && stream->properties & LDC_QUEUE_DEFAULT) {
        Streams *streams = streams_of(call->process, stream->context);
        g_hash_table_foreach_remove(streams->unjoined, is_over, NULL);
        append_all(waits, streams->unjoined, true);
    }
    if (!ldc_process_find(call->process, call->record->queue, LDC_OBJECT_CONTEXT))
        return false;
    cover_all(NULL, streams_of(call->process, call->record->queue), waits);
    return true;
}

void ldc_cuda_wait_for_device(const LdcCall *call)
{
    GArray *waits = ldc_waits_begin_implied(call);
    GHashTable *contexts = contexts_of(call->process);
    // Of several contexts, the trace does not tell which one the call waits for.
    if (g_hash_table_size(contexts) > 1)
        call->process->order_epoch++;
    else
        g_hash_table_foreach(contexts, cover_all, waits);
}
