// Spaces out optional work by the clock.
#include "preload/core/budget.h"

#include <time.h>

enum { REST_PER_UNIT_OF_WORK = 100, CLAIM_NANOSECONDS = 20000000 };

atomic_uint budget_pauses;

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t budget_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

bool budget_claim(budget_t *budget)
{
    // This runs on every launch. The coarse clock lags by a tick, and is several times cheaper.
    uint64_t now = read_clock(CLOCK_MONOTONIC_COARSE);
    uint64_t due = atomic_load_explicit(budget, memory_order_relaxed);
    return now >= due && atomic_compare_exchange_strong(budget, &due, now + CLAIM_NANOSECONDS);
}

void budget_spend(budget_t *budget, uint64_t nanoseconds)
{
    atomic_store_explicit(budget, budget_now() + nanoseconds * REST_PER_UNIT_OF_WORK,
                          memory_order_relaxed);
}
