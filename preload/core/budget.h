// Spaces out optional work, so that it takes about 1% of the run time.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef _Atomic uint64_t budget_t; // the time from which the work may be done again

// The calls of ldchecker_pause() that no ldchecker_resume() has answered yet.
extern atomic_uint budget_pauses;

// Whether the program wants nothing added to its launches for now.
static inline bool budget_is_paused(void)
{
    return atomic_load_explicit(&budget_pauses, memory_order_relaxed) > 0;
}

// The monotonic clock, in nanoseconds. It is also the trace's clock.
uint64_t budget_now(void);

// Returns true if the work is due, and then only to one thread. For the others it is not due again
// until that thread calls budget_spend(), or 20 ms have passed.
bool budget_claim(budget_t *budget);
// The work took this long, so it is not due again for 100 times as long.
void budget_spend(budget_t *budget, uint64_t nanoseconds);
