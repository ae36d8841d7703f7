// What all kernels of one name share: the count of their launches, and a budget for samples.
#pragma once

#include "preload/core/budget.h"
#include "preload/core/settings.h"
#include "preload/core/stops.h"

#include <stddef.h>

enum { ALWAYS_SAMPLED = 16 }; // each kernel's first launches

// Never freed.
struct kernel_name {
    _Atomic uint64_t launches;
    budget_t sample_budget;
    const char *text;
};

// Returns the one entry for this name, or NULL where memory has run out.
struct kernel_name *kernel_name_intern(const char *text);

// Whether the launch with this number is to be sampled. Under `--sample auto` the first launches
// are, and later ones as far as the budget allows.
static inline bool kernel_name_wants_sample(struct kernel_name *name, uint64_t number)
{
    if (settings.sample != SAMPLE_AUTO)
        return settings.sample != SAMPLE_NONE;
    return number <= ALWAYS_SAMPLED || budget_claim(&name->sample_budget);
}

// Charges the budget for a sampled launch, which needed that many commands and took that long to
// enqueue.
void kernel_name_spend(struct kernel_name *name, size_t commands, uint64_t nanoseconds);

// Counts a kernel's first launch, and stops a debugger if LDCHECKER_STOP_AT names this one. Needed
// only where kernel_name_is_first_or_stop() is true.
void kernel_name_note_launch(const struct kernel_name *name, uint64_t number);

// A quick test of whether the launch is the first, or may be one to stop at. A launch of an unknown
// kernel has the number 0, for which the subtraction wraps around and the answer is no.
static inline bool kernel_name_is_first_or_stop(uint64_t number)
{
    return number - 1 < stops.last_launch;
}

// For a launch that the driver has refused: frees its number for the next launch, unless another
// thread has taken a later one.
static inline void kernel_name_undo_launch(struct kernel_name *name, uint64_t number)
{
    atomic_compare_exchange_strong(&name->launches, &number, number - 1);
}
