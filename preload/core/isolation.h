// Hides the shim's own work from the program. An isolated thread cannot be cancelled, which would
// leave a lock held or an event half written. ThreadSanitizer ignores it, as that cannot see the
// shim's locks.
//
// This costs two atomic operations. So the fastest paths do without, and reach no cancellation
// point except through a function that isolates itself.
#pragma once

#include <errno.h>
#include <stdbool.h>

extern _Thread_local bool isolation_is_on;

void isolation_toggle(void);

// Returns whether the thread was isolated before.
static inline bool isolation_set(bool on)
{
    bool was_on = isolation_is_on;
    if (__builtin_expect(was_on != on, 0))
        isolation_toggle();
    return was_on;
}

// Whether the program runs under ThreadSanitizer, so that even the fastest paths need isolation.
bool isolation_is_always_needed(void);

struct isolation_scope {
    bool was_on;
    int saved_errno;
};

static inline void isolation_leave(const struct isolation_scope *scope)
{
    isolation_set(scope->was_on);
    errno = scope->saved_errno;
}

// Isolates the rest of the block, and then puts errno back.
#define ISOLATED                                      \
    __attribute__((cleanup(isolation_leave), unused)) \
    const struct isolation_scope isolation_scope = {isolation_set(true), errno}
