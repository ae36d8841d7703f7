// Writes a long queue's middle out in chunks, and reads them back in turn.
#include "analyzer/views/diff/backlog.h"

#include <string.h>

enum { CHUNK_SIZE = 256 << 10 };

void ldc_backlog_clear(LdcBacklog *backlog)
{
    g_queue_clear_full(&backlog->head, g_free);
    g_queue_clear_full(&backlog->chunks, g_free);
    g_queue_clear_full(&backlog->tail, g_free);
}

static void write_tail(LdcBacklog *backlog, LdcSpill *spill)
{
    g_autoptr(GByteArray) bytes = g_byte_array_sized_new((guint)backlog->tail_size);
    for (LdcSummary *summary; (summary = g_queue_pop_head(&backlog->tail)); g_free(summary))
        g_byte_array_append(bytes, (const uint8_t *)summary, (guint)summary->size);
    backlog->tail_size = 0;
    uint64_t position = ldc_spill_reserve(spill, bytes->len);
    LdcRange chunk = {position, position + bytes->len};
    if (ldc_spill_write(spill, position, bytes->data, bytes->len))
        g_queue_push_tail(&backlog->chunks, g_memdup2(&chunk, sizeof chunk));
}

static void read_head(LdcBacklog *backlog, LdcSpill *spill)
{
    g_autofree LdcRange *chunk = g_queue_pop_head(&backlog->chunks);
    size_t total = chunk->end - chunk->begin;
    g_autofree uint8_t *bytes = g_malloc(total);
    if (!ldc_spill_read(spill, chunk->begin, bytes, total))
        return;
    ldc_spill_release(spill, *chunk);
    for (size_t offset = 0, size; offset < total; offset += size) {
        memcpy(&size, bytes + offset + offsetof(LdcSummary, size), sizeof size);
        g_queue_push_tail(&backlog->head, g_memdup2(bytes + offset, size));
    }
}

void ldc_backlog_push(LdcBacklog *backlog, LdcSpill *spill, LdcSummary *summary)
{
    backlog->tail_size += summary->size;
    g_queue_push_tail(&backlog->tail, summary);
    if (backlog->tail_size >= CHUNK_SIZE)
        write_tail(backlog, spill);
}

const LdcSummary *ldc_backlog_peek(LdcBacklog *backlog, LdcSpill *spill)
{
    if (!backlog->head.length && backlog->chunks.length) {
        read_head(backlog, spill);
    } else if (!backlog->head.length) {
        backlog->head = backlog->tail;
        g_queue_init(&backlog->tail);
        backlog->tail_size = 0;
    }
    return g_queue_peek_head(&backlog->head);
}

LdcSummary *ldc_backlog_pop(LdcBacklog *backlog, LdcSpill *spill)
{
    return ldc_backlog_peek(backlog, spill) ? g_queue_pop_head(&backlog->head) : NULL;
}
