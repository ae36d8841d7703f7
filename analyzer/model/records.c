// The memory of records. Most need no more than the room that comes with them.
#include "analyzer/model/records.h"

#include <glib.h>

enum { INLINE_WORDS = 24 };

typedef struct {
    LdcRecord record;
    GSList *spilled;
    size_t used;
    uint64_t words[INLINE_WORDS];
} Block;

LdcRecord *ldc_record_new(LdcRecordKind kind)
{
    // Slices are made for being freed by another thread than the one that took them.
    Block *block = g_slice_new(Block);
    block->record = (LdcRecord){.kind = kind};
    block->spilled = NULL;
    block->used = 0;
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
    block->spilled = g_slist_prepend(block->spilled, g_malloc(size));
    return block->spilled->data;
}

void ldc_record_free(LdcRecord *record)
{
    Block *block = (Block *)record;
    if (block->spilled)
        g_slist_free_full(block->spilled, g_free);
    g_slice_free(Block, block);
}
