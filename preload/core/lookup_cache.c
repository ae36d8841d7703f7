// The slow path of a lookup.
#include "preload/core/lookup_cache.h"

#include <stdlib.h>

_Atomic uint64_t memo_epoch = 1;

void *memo_renew(uint64_t key, void *(*look_up)(uint64_t key))
{
    struct thread *thread = recorder_thread();
    if (!thread->memos)
        thread->memos = calloc(1 << MEMO_BITS, sizeof(struct memo));
    uint64_t epoch = memo_epoch;
    void *value = look_up(key);
    if (value && thread->memos)
        *memo_place(key) = (struct memo){key, epoch, look_up, value};
    return value;
}
