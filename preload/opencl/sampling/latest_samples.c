// A short list, searched from end to end.
#include "preload/opencl/sampling/latest_samples.h"

void latest_samples_forget(struct latest_samples *latest, struct sample_pool *pool,
                           uint64_t written, const struct changed_bytes *changed)
{
    for (size_t i = latest->count; i-- > 0;) {
        struct latest_sample *item = &latest->items[i];
        if (written != WRITES_ANYTHING && item->number != written)
            continue;
        sample_pool_unref(pool, item->slot);
        item->slot = NO_SLOT;
        // Offsets in another view of the same bytes would mean something else.
        if (changed && item->parts.ticket && item->handle == changed->memory)
            kept_parts_note_change(&item->parts, changed->offset, changed->size);
        else
            *item = latest->items[--latest->count];
    }
}

slot_t latest_samples_recall(const struct latest_samples *latest, struct sample_pool *pool,
                             struct argument_sample *sample)
{
    for (size_t i = 0; i < latest->count; i++) {
        const struct latest_sample *item = &latest->items[i];
        if (item->handle == sample->handle && item->serial == sample->serial) {
            sample->parts = item->parts;
            return item->slot == NO_SLOT ? NO_SLOT : sample_pool_ref(pool, item->slot);
        }
    }
    return NO_SLOT;
}

void latest_samples_remember(struct latest_samples *latest, struct sample_pool *pool,
                             const struct argument_sample *sample)
{
    slot_t slot = sample->slots[TRACE_moment_after];
    if (!sample->is_stable || slot == NO_SLOT)
        return;
    if (latest->count == MAX_LATEST_SAMPLES)
        latest_samples_forget(latest, pool, latest->items[0].number, NULL);
    latest->items[latest->count++] = (struct latest_sample){
        sample->handle, sample->serial, sample->number, sample_pool_ref(pool, slot), sample->parts};
}
