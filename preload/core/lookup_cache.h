// A cache of each thread's latest lookups of handles and addresses, so that a launch takes no lock.
// Locks are costly there: an atomic exchange must wait for the driver's pending writes to the
// device.
#pragma once

#include "preload/core/recorder.h"

struct cached_lookup {
    uint64_t key, epoch;
    void *(*look_up)(uint64_t key);
    void *value;
};

enum { LOOKUP_CACHE_BITS = 8 };

// An entry is valid only while its `epoch` equals this.
extern _Atomic uint64_t lookup_cache_epoch;

// Empties the caches of all threads. Call it before freeing an object that one may point to.
static inline void lookup_cache_invalidate(void)
{
    lookup_cache_epoch++;
}

// The thread must have its `lookups`.
static inline struct cached_lookup *lookup_cache_entry(const struct thread *thread, uint64_t key)
{
    return &thread->lookups[key * 0x9e3779b97f4a7c15 >> (64 - LOOKUP_CACHE_BITS)];
}

// Returns look_up(key) if that is in the thread's cache, and else NULL.
static inline void *lookup_if_cached(const struct thread *thread, uint64_t key,
                                     void *(*look_up)(uint64_t key))
{
    if (!thread->lookups)
        return NULL;
    const struct cached_lookup *entry = lookup_cache_entry(thread, key);
    return entry->key == key && entry->look_up == look_up &&
                   entry->epoch == atomic_load_explicit(&lookup_cache_epoch, memory_order_acquire)
               ? entry->value
               : NULL;
}

// The slow path of lookup_cached().
void *lookup_and_cache(uint64_t key, void *(*look_up)(uint64_t key));

// Returns look_up(key), from the cache if it is there. A NULL result is not cached.
static inline void *lookup_cached(uint64_t key, void *(*look_up)(uint64_t key))
{
    void *value = lookup_if_cached(recorder_thread(), key, look_up);
    return value ? value : lookup_and_cache(key, look_up);
}
