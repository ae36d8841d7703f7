// The memory is read through the kernel, which sets off no watchpoint and survives a bad address.
#include "preload/watch/snapshot.h"

#include "preload/core/peek.h"

#include <sys/mman.h>

enum { MAX_BYTES = 256 << 20 };

bool snapshot_take(struct snapshot *snapshot, uintptr_t start, size_t size)
{
    *snapshot = (struct snapshot){0};
    void *words = size && size <= MAX_BYTES
                      ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                      : MAP_FAILED;
    if (words == MAP_FAILED)
        return !size;
    *snapshot = (struct snapshot){start, size, words};
    if (!peek_checked(words, (const void *)start, size).size)
        snapshot_free(snapshot);
    return snapshot->size != 0;
}

void snapshot_free(struct snapshot *snapshot)
{
    if (snapshot->size)
        munmap(snapshot->words, snapshot->size);
    *snapshot = (struct snapshot){0};
}

uintptr_t snapshot_find_change(const struct snapshot *snapshot)
{
    struct snapshot now;
    if (!snapshot->size || !snapshot_take(&now, snapshot->start, snapshot->size))
        return 0;
    const uint8_t *before = (const void *)snapshot->words, *after = (const void *)now.words;
    size_t same = memcmp(before, after, now.size) == 0 ? now.size : 0;
    while (same < now.size && before[same] == after[same])
        same++;
    snapshot_free(&now);
    return same < snapshot->size ? snapshot->start + same : 0;
}
