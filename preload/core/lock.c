// The slow path of the lock.
#include "preload/core/lock.h"
#include "preload/core/isolation.h"

#include <sched.h>
#include <time.h>

enum { YIELDS = 64, NAP_NANOSECONDS = 50000 };

unsigned lock_generation = 1;

void lock_wait(lock_t *lock)
{
    ISOLATED;
    for (unsigned turn = 0;
         atomic_exchange_explicit(lock, lock_generation, memory_order_acquire) == lock_generation;
         turn++) {
        // The holder may be waiting for room in the ring buffer, or have a lower priority.
        if (turn < YIELDS)
            sched_yield();
        else
            nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
    }
}
