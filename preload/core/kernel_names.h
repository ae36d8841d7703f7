// What all kernels of one name share: the count of their launches, and a budget for samples.
#pragma once

#include "preload/core/budget.h"
#include "preload/core/settings.h"
#include "preload/core/stops.h"

#include <stddef.h>

enum { ALWAYS_SAMPLED = 16 }; // each kernel's first launches

// Lives for ever.
struct kernel_name {
    _Atomic uint64_t launches;
    budget_t sample_budget;
    const char *text;
};

// May give NULL.
struct kernel_name *kernel_name_intern(const char *text);

static inline bool kernel_name_wants_sample(struct kernel_name *name, uint64_t number)
{
    if (settings.sample != SAMPLE_AUTO)
        return settings.sample != SAMPLE_NONE;
    return number <= ALWAYS_SAMPLED || budget_claim(&name->sample_budget);
}

// A launch was sampled with that many commands, which took that long to enqueue.
void kernel_name_spend(struct kernel_name *name, size_t commands, uint64_t nanoseconds);

// For a launch that is the first, or may be one to stop at: see kernel_name_is_first_or_stop().
void kernel_name_note_launch(const struct kernel_name *name, uint64_t number);

// Without a name the number is 0, and this wraps around.
static inline bool kernel_name_is_first_or_stop(uint64_t number)
{
    return number - 1 < stops.last_launch;
}

// A refused launch gives its number back, unless another thread has taken the next.
static inline void kernel_name_undo_launch(struct kernel_name *name, uint64_t number)
{
    atomic_compare_exchange_strong(&name->launches, &number, number - 1);
}
