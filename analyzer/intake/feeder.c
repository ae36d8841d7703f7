// Passes records to the model's thread in batches, which return empty to be filled again.
#include "analyzer/intake/feeder.h"

#include <glib.h>

// The decoder may get 32 MiB ahead, which keeps it busy while the model waits for a compilation.
enum { BATCH_RECORDS = 1024, BATCH_BYTES = 512 << 10, BATCHES = 64, AHEAD = 4 };

typedef struct {
    size_t count, bytes;
    bool is_last;
    int64_t time; // to which the model advances after it, or 0
    LdcRecord *records[BATCH_RECORDS];
} Batch;

struct LdcFeeder {
    LdcConsumer consumer;
    GThread *thread;
    GAsyncQueue *full, *empty;
    Batch *filling;
    Batch batches[BATCHES];
};

static void *feed(void *data)
{
    LdcFeeder *feeder = data;
    for (;;) {
        Batch *batch = g_async_queue_pop(feeder->full);
        for (size_t i = 0; i < batch->count; i++) {
            if (i + AHEAD < batch->count)
                ldc_record_prefetch(batch->records[i + AHEAD]);
            feeder->consumer.feed(feeder->consumer.model, batch->records[i]);
        }
        if (batch->time)
            feeder->consumer.advance(feeder->consumer.model, batch->time);
        if (batch->is_last)
            return NULL;
        batch->count = batch->bytes = 0;
        batch->time = 0;
        g_async_queue_push_front(feeder->empty, batch);
    }
}

LdcFeeder *ldc_feeder_new(LdcConsumer consumer)
{
    LdcFeeder *feeder = g_new0(LdcFeeder, 1);
    feeder->consumer = consumer;
    feeder->full = g_async_queue_new();
    feeder->empty = g_async_queue_new();
    feeder->filling = &feeder->batches[0];
    for (size_t i = 1; i < BATCHES; i++)
        g_async_queue_push(feeder->empty, &feeder->batches[i]);
    feeder->thread = g_thread_new("model", feed, feeder);
    return feeder;
}

static void hand_over(LdcFeeder *feeder)
{
    g_async_queue_push(feeder->full, feeder->filling);
    feeder->filling = g_async_queue_pop(feeder->empty);
}

void ldc_feeder_push(LdcFeeder *feeder, LdcRecord *record)
{
    Batch *batch = feeder->filling;
    batch->records[batch->count++] = record;
    batch->bytes += ldc_record_size(record);
    if (batch->count == BATCH_RECORDS || batch->bytes >= BATCH_BYTES)
        hand_over(feeder);
}

void ldc_feeder_advance(LdcFeeder *feeder, int64_t time)
{
    feeder->filling->time = time;
    hand_over(feeder);
}

static void end_thread(LdcFeeder *feeder)
{
    feeder->filling->is_last = true;
    g_async_queue_push(feeder->full, feeder->filling);
    g_thread_join(feeder->thread);
}

void ldc_feeder_renew_thread(LdcFeeder *feeder)
{
    end_thread(feeder);
    *feeder->filling = (Batch){0};
    feeder->thread = g_thread_new("model", feed, feeder);
}

void ldc_feeder_free(LdcFeeder *feeder)
{
    end_thread(feeder);
    g_async_queue_unref(feeder->full);
    g_async_queue_unref(feeder->empty);
    g_free(feeder);
}
