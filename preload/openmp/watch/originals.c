// A construct runs on one thread, which is also the one that goes on with the program.
#include "preload/openmp/watch/originals.h"

#include "preload/core/peek.h"

#include <stdlib.h>

enum { MAX_CHANGED = 16, CHUNK_BYTES = 4096 };

static _Thread_local struct {
    size_t count;
    struct change {
        struct watch first;
        size_t last_offset; // from that byte
    } * items;
} changes;

// Whether the device has changed the byte to something that the host does not hold.
static bool is_newer(const struct block *block, size_t offset)
{
    uint64_t host;
    return block->data[offset] != block->copy[offset] &&
           peek_checked(&host, (const void *)(block->host + offset), 1).size &&
           host != block->data[offset];
}

// Looks from one end, and gives up at the first chunk that has changed. Returns the size for none.
static size_t find_newer(const struct block *block, bool from_end)
{
    size_t size = block->size - block->padding;
    for (size_t done = 0; done < size; done += CHUNK_BYTES) {
        size_t length = size - done < CHUNK_BYTES ? size - done : CHUNK_BYTES,
               begin = from_end ? block->size - done - length : block->padding + done;
        if (memcmp(block->data + begin, block->copy + begin, length) == 0)
            continue;
        for (size_t i = 0; i < length; i++) {
            size_t offset = from_end ? begin + length - 1 - i : begin + i;
            if (is_newer(block, offset))
                return offset;
        }
        break;
    }
    return block->size;
}

void originals_note_changes(struct block *block, const struct watch *region)
{
    size_t first = block->host && block->copy && !block->is_original_settled
                       ? find_newer(block, false)
                       : block->size;
    if (first == block->size)
        return;
    // The host may write the original after this region, and then it is the newer one.
    block->is_original_settled = true;
    if (!changes.items)
        changes.items = calloc(MAX_CHANGED, sizeof *changes.items);
    if (!changes.items || changes.count == MAX_CHANGED || construct_current()->is_deferred)
        return;
    size_t last = find_newer(block, true);
    struct change *change = &changes.items[changes.count++];
    *change = (struct change){{.kind = TRACE_watch_stale_original,
                               .site = region->site,
                               .owner = &changes,
                               .start = (const void *)(block->host + first),
                               .size = 1,
                               .offset = (int64_t)(first - block->padding),
                               .whole_size = block->size - block->padding},
                              last == block->size ? 0 : last - first};
    memcpy(change->first.name, block->name, sizeof block->name);
}

void originals_note_copy(const void *start, size_t size)
{
    for (size_t i = changes.count; i-- > 0;) {
        struct change *change = &changes.items[i];
        if (WORD(change->first.start) + change->last_offset - WORD(start) < size)
            change->last_offset = 0;
        if (WORD(change->first.start) - WORD(start) < size)
            *change = changes.items[--changes.count];
    }
}

void originals_watch(void)
{
    for (size_t i = 0; i < changes.count; i++) {
        watch_count_gap(changes.items[i].first.site, TRACE_gap_partial);
        watch_begin(&changes.items[i].first);
    }
    for (size_t i = 0; i < changes.count; i++) {
        struct watch last = changes.items[i].first;
        last.start = (const char *)last.start + changes.items[i].last_offset;
        last.offset += (int64_t)changes.items[i].last_offset;
        last.is_spare = true;
        if (changes.items[i].last_offset)
            watch_begin(&last);
    }
    free(changes.items);
    changes.items = NULL;
    changes.count = 0;
}

void originals_forget(void)
{
    watches_drop(&changes);
}
