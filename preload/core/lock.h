// A spin lock for short critical sections. Never hold it across a driver call that can block or
// call back.
#pragma once

#include <stdatomic.h>

// Zero is unlocked. A held lock contains `lock_generation`, which a forked child steps. So in the
// child, a lock that one of the parent's other threads held counts as free.
typedef atomic_uint lock_t;

extern unsigned lock_generation;

// The slow path of lock_take().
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
