// A copy of some of the program's memory, which shows later whether that has changed.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct snapshot {
    uintptr_t start;
    size_t size; // 0 for none
    uint64_t *words;
};

// Returns false, and takes none, where the memory is too large or cannot be read. None of these
// uses malloc(), so a signal handler may call them.
bool snapshot_take(struct snapshot *snapshot, uintptr_t start, size_t size);
void snapshot_free(struct snapshot *snapshot);

// The address of the first byte that has changed; or 0, also where the memory is gone.
uintptr_t snapshot_find_change(const struct snapshot *snapshot);
