// Ranges of addresses that do not overlap, found by any address in them.
#pragma once

#include "preload/core/lock.h"

#include <stddef.h>
#include <stdint.h>

// All zeros is empty.
struct spans {
    lock_t lock;
    void *root;
};

// Takes the place of those that it overlaps.
void spans_add(struct spans *spans, uintptr_t begin, size_t size);

// Returns the size of the span that began there, or 0.
size_t spans_remove(struct spans *spans, uintptr_t begin);

// Removes all that overlap the range.
void spans_clear(struct spans *spans, uintptr_t begin, size_t size);

// The beginning of the span that holds the address, or 0.
uintptr_t spans_find(struct spans *spans, uintptr_t address);
