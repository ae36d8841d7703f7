// Each thread's answers to its latest lookups, so that a launch takes no lock. After the driver's
// writes to the device, each atomic exchange waits for those.
#pragma once

#include "preload/core/recorder.h"

struct memo {
    uint64_t key, epoch;
    void *(*look_up)(uint64_t key);
    void *value;
};

enum { MEMO_BITS = 8 };

extern _Atomic uint64_t memo_epoch;

// An object is going, so all answers are void.
static inline void memo_forget(void)
{
    memo_epoch++;
}

static inline struct memo *memo_place(uint64_t key)
{
    struct memo *memos = recorder_thread()->memos;
    return memos ? &memos[key * 0x9e3779b97f4a7c15 >> (64 - MEMO_BITS)] : NULL;
}

// The answer that `look_up` gives, or gave. NULL is not kept.
void *memo_renew(uint64_t key, void *(*look_up)(uint64_t key));

static inline void *memo_find(uint64_t key, void *(*look_up)(uint64_t key))
{
    const struct memo *memo = memo_place(key);
    return memo && memo->key == key && memo->look_up == look_up &&
                   memo->epoch == atomic_load_explicit(&memo_epoch, memory_order_acquire)
               ? memo->value
               : memo_renew(key, look_up);
}
