// Hides the shim's own work from the program. While a thread is isolated it cannot be cancelled,
// since that could leave a lock held or an event half written. ThreadSanitizer also ignores the
// thread, since it cannot see the shim's locks and would report races.
//
// Isolating a thread and ending that costs two atomic operations, which is too much for the most
// frequent calls. Those are not isolated, so any function on their path that can reach a
// cancellation point must isolate itself.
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

// Marks a function that must stay as it is where the tests build the shim itself with a sanitizer:
// one that the sanitizer calls before it is ready, or one that must leave by a tail call.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define UNSANITIZED __attribute__((no_sanitize("address", "thread", "undefined")))
#else
#define UNSANITIZED
#endif
