// Keeps bytes under a key from one run to the next, in a folder of the user's cache that nobody
// else can read. Any number of processes may use it at once. It is bounded, and drops the entries
// that were used longest ago. What the folder cannot take is kept in memory, for this process
// alone.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { STORE_MAX_BYTES = 256 << 20, STORE_MAX_ENTRIES = 4096, STORE_MAX_ENTRY_BYTES = 32 << 20 };

struct store_key {
    uint64_t high, low;
};

// Both of these may change errno, and are cancellation points.
void store_put(struct store_key key, const void *bytes, size_t size);

// Returns a copy, which the caller frees. NULL where the entry is missing, damaged or not the
// user's.
void *store_get(struct store_key key, size_t *size);
