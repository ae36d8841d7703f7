// Each thread's answers to its latest lookups, so that a launch takes no lock. After the driver's
// writes to the device, each atomic exchange waits for those.
#pragma once

#include "preload/core/recorder.h"

struct cached_lookup {
    uint64_t key, epoch;
    void *(*look_up)(uint64_t key);
    void *value;
};

enum { LOOKUP_CACHE_BITS = 8 };

extern _Atomic uint64_t lookup_cache_epoch;

// An object is going, so all answers are void.
static inline void lookup_cache_invalidate(void)
{
    lookup_cache_epoch++;
}

static inline struct cached_lookup *lookup_cache_entry(uint64_t key)
{
    struct cached_lookup *lookups = recorder_thread()->lookups;
    return lookups ? &lookups[key * 0x9e3779b97f4a7c15 >> (64 - LOOKUP_CACHE_BITS)] : NULL;
}

// The answer that `look_up` gives, or gave. NULL is not kept.
void *lookup_and_cache(uint64_t key, void *(*look_up)(uint64_t key));

static inline void *lookup_cached(uint64_t key, void *(*look_up)(uint64_t key))
{
    const struct cached_lookup *entry = lookup_cache_entry(key);
    return entry && entry->key == key && entry->look_up == look_up &&
                   entry->epoch == atomic_load_explicit(&lookup_cache_epoch, memory_order_acquire)
               ? entry->value
               : lookup_and_cache(key, look_up);
}
