// A lock for short stretches. Never held across a driver call that can block or call back.
#pragma once

#include <stdatomic.h>

// Zero is unlocked. A held lock carries the fork generation of its holder, so a forked child takes
// over the locks of threads that it did not inherit.
typedef atomic_uint lock_t;

extern unsigned lock_generation;

void lock_wait(lock_t *lock);

static inline void lock_take(lock_t *lock)
{
    if (atomic_exchange_explicit(lock, lock_generation, memory_order_acquire) == lock_generation)
        lock_wait(lock);
}

static inline void lock_drop(lock_t *lock)
{
    atomic_store_explicit(lock, 0, memory_order_release);
}
