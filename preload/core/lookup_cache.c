// The slow path of a lookup.
#include "preload/core/lookup_cache.h"

#include <stdlib.h>

_Atomic uint64_t lookup_cache_epoch = 1;

void *lookup_and_cache(uint64_t key, void *(*look_up)(uint64_t key))
{
    struct thread *thread = recorder_thread();
    if (!thread->lookups)
        thread->lookups = calloc(1 << LOOKUP_CACHE_BITS, sizeof(struct cached_lookup));
    uint64_t epoch = lookup_cache_epoch;
    void *value = look_up(key);
    if (value && thread->lookups)
        *lookup_cache_entry(thread, key) = (struct cached_lookup){key, epoch, look_up, value};
    return value;
}
