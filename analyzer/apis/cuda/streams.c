// Keeps the latest command of each busy stream, as a destroyed stream's commands still run.
#include "analyzer/apis/cuda/streams.h"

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

void ldc_streams_free(void *data)
{
    Streams *streams = data;
    ldc_stamp_clear(&streams->legacy);
    g_hash_table_unref(streams->unjoined);
    g_hash_table_unref(streams->busy);
    g_free(streams);
}

static Streams *streams_of(LdcProcess *process, uint64_t context)
{
    Streams *streams = g_hash_table_lookup(process->streams, LDC_KEY(context));
    if (!streams) {
        streams = g_new(Streams, 1);
        *streams = (Streams){.busy = g_hash_table_new_full(NULL, NULL, NULL, stamp_free),
                             .unjoined = g_hash_table_new(NULL, NULL)};
        g_hash_table_insert(process->streams, LDC_KEY(context), streams);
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

void ldc_streams_list_implied(LdcProcess *process, const LdcQueue *stream, GArray *waits)
{
    const Streams *streams = streams_of(process, stream->context);
    if (stream->properties & LDC_QUEUE_LEGACY) {
        append_all(waits, streams->unjoined, false);
    } else if (stream->properties & LDC_QUEUE_JOINS_LEGACY &&
               !g_hash_table_contains(streams->unjoined, stream->timeline.lane)) {
        g_array_append_val(waits, streams->legacy);
    }
}

void ldc_streams_note(LdcProcess *process, const LdcQueue *stream, const LdcStamp *stamp)
{
    Streams *streams = streams_of(process, stream->context);
    if (g_hash_table_size(streams->busy) >= streams->sweep_at)
        sweep(streams);
    LdcStamp *latest = g_hash_table_lookup(streams->busy, stamp->lane);
    if (!latest)
        g_hash_table_insert(streams->busy, stamp->lane, latest = g_new0(LdcStamp, 1));
    ldc_stamp_assign(latest, stamp);
    if (stream->properties & LDC_QUEUE_LEGACY) {
        ldc_stamp_assign(&streams->legacy, stamp);
        if (g_hash_table_size(streams->unjoined))
            g_hash_table_remove_all(streams->unjoined);
    } else if (stream->properties & LDC_QUEUE_JOINS_LEGACY) {
        g_hash_table_insert(streams->unjoined, stamp->lane, latest);
    }
}

void ldc_streams_cover_stream(LdcProcess *process, const LdcQueue *stream, GArray *waits)
{
    if (!(stream->properties & LDC_QUEUE_LEGACY))
        return;
    Streams *streams = streams_of(process, stream->context);
    g_hash_table_foreach_remove(streams->unjoined, is_over, NULL);
    append_all(waits, streams->unjoined, true);
}

static void cover_all(void *context, void *streams, void *waits)
{
    (void)context;
    sweep(streams);
    append_all(waits, ((Streams *)streams)->busy, true);
}

void ldc_streams_cover_context(LdcProcess *process, uint64_t context, GArray *waits)
{
    cover_all(NULL, streams_of(process, context), waits);
}

bool ldc_streams_cover_device(LdcProcess *process, GArray *waits)
{
    if (g_hash_table_size(process->streams) > 1)
        return false;
    g_hash_table_foreach(process->streams, cover_all, waits);
    return true;
}
