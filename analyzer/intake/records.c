// Allocates records. Each has a little room for its lists and texts, which is enough for most.
#include "analyzer/intake/records.h"

#include <glib.h>

enum { INLINE_WORDS = 12, CACHE_LINE = 64 };

typedef struct {
    LdcRecord record;
    GSList *spilled;
    size_t used, spilled_bytes;
    uint64_t words[INLINE_WORDS];
} Block;

// The decoder's thread allocates blocks and the model's frees them, so free blocks go back in
// batches. malloc would lock for each, and follow links through the other processor's cache.
enum { BATCH_BLOCKS = 256, AHEAD = 4 };

typedef struct {
    size_t count;
    Block *blocks[BATCH_BLOCKS];
} Batch;

static void batch_free(void *data)
{
    Batch *batch = data;
    while (batch->count)
        g_free(batch->blocks[--batch->count]);
    g_free(batch);
}

static GPrivate own_batch = G_PRIVATE_INIT(batch_free);
static GMutex spare_mutex;
static GSList *spare_batches; // of full batchs

static Batch *batch_of_thread(void)
{
    Batch *batch = g_private_get(&own_batch);
    if (!batch)
        g_private_set(&own_batch, batch = g_new0(Batch, 1));
    return batch;
}

static Batch *exchange_empty(Batch *batch)
{
    g_mutex_lock(&spare_mutex);
    if (spare_batches) {
        g_private_replace(&own_batch, batch = spare_batches->data);
        spare_batches = g_slist_delete_link(spare_batches, spare_batches);
    }
    g_mutex_unlock(&spare_mutex);
    return batch;
}

static void give_back_full(Batch *batch)
{
    g_mutex_lock(&spare_mutex);
    spare_batches = g_slist_prepend(spare_batches, batch);
    g_mutex_unlock(&spare_mutex);
    g_private_set(&own_batch, NULL);
}

void ldc_record_prefetch(const LdcRecord *record)
{
    for (size_t offset = 0; offset < sizeof(Block); offset += CACHE_LINE)
        __builtin_prefetch((const char *)record + offset, 1);
}

LdcRecord *ldc_record_new(LdcRecordKind kind)
{
    Batch *batch = batch_of_thread();
    if (!batch->count)
        batch = exchange_empty(batch);
    Block *block = batch->count ? batch->blocks[--batch->count] : g_new(Block, 1);
    if (batch->count >= AHEAD)
        ldc_record_prefetch(&batch->blocks[batch->count - AHEAD]->record);
    block->record = (LdcRecord){.kind = kind};
    block->spilled = NULL;
    block->used = block->spilled_bytes = 0;
    return &block->record;
}

void *ldc_record_allocate(LdcRecord *record, size_t size)
{
    Block *block = (Block *)record;
    size_t words = (size + 7) / 8;
    if (words <= INLINE_WORDS - block->used) {
        block->used += words;
        return block->words + block->used - words;
    }
    block->spilled_bytes += size;
    block->spilled = g_slist_prepend(block->spilled, g_malloc(size));
    return block->spilled->data;
}

size_t ldc_record_size(const LdcRecord *record)
{
    return sizeof(Block) + ((const Block *)record)->spilled_bytes;
}

void ldc_record_free(LdcRecord *record)
{
    Block *block = (Block *)record;
    if (block->spilled)
        g_slist_free_full(block->spilled, g_free);
#ifdef __SANITIZE_ADDRESS__
    g_free(block); // so that a later use is found
    return;
#endif
    Batch *batch = batch_of_thread();
    batch->blocks[batch->count++] = block;
    if (batch->count == BATCH_BLOCKS)
        give_back_full(batch);
}
