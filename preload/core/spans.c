// A search tree of spans.
#include "preload/core/spans.h"

#include <search.h>
#include <stdlib.h>

struct span {
    uintptr_t begin, end;
};

// Spans that overlap are equal.
static int compare(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    return (a->begin >= b->end) - (b->begin >= a->end);
}

static struct span *find_locked(struct spans *spans, uintptr_t begin, size_t size)
{
    struct span **node = tfind(&(struct span){begin, begin + size}, &spans->root, compare);
    return node ? *node : NULL;
}

static void remove_locked(struct spans *spans, struct span *span)
{
    tdelete(span, &spans->root, compare);
    free(span);
}

void spans_clear(struct spans *spans, uintptr_t begin, size_t size)
{
    lock_take(&spans->lock);
    for (struct span *span; size && (span = find_locked(spans, begin, size));)
        remove_locked(spans, span);
    lock_drop(&spans->lock);
}

void spans_add(struct spans *spans, uintptr_t begin, size_t size)
{
    struct span *span = size ? malloc(sizeof *span) : NULL;
    if (!span)
        return;
    *span = (struct span){begin, begin + size};
    spans_clear(spans, begin, size);
    lock_take(&spans->lock);
    struct span **node = tsearch(span, &spans->root, compare);
    if (!node || *node != span)
        free(span);
    lock_drop(&spans->lock);
}

size_t spans_remove(struct spans *spans, uintptr_t begin)
{
    lock_take(&spans->lock);
    struct span *span = find_locked(spans, begin, 1);
    size_t size = span && span->begin == begin ? span->end - begin : 0;
    if (size)
        remove_locked(spans, span);
    lock_drop(&spans->lock);
    return size;
}

uintptr_t spans_find(struct spans *spans, uintptr_t address)
{
    lock_take(&spans->lock);
    const struct span *span = find_locked(spans, address, 1);
    uintptr_t begin = span ? span->begin : 0;
    lock_drop(&spans->lock);
    return begin;
}
