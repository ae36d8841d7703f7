// One traced OpenCL call, from the program's side of the wrapper and back.
#pragma once

#include "preload/core/budget.h"
#include "preload/core/callers.h"
#include "preload/core/calls.h"
#include "preload/core/isolation.h"
#include "preload/core/settings.h"
#include "preload/core/sites.h"
#include "preload/opencl/calls/hooks.h"
#include "preload/opencl/extension.h"
#include "preload/process/session.h"

// Keep this within 80 bytes. GCC clears a larger one with a string instruction that is slow to
// start.
struct call {
    union {
        const cl_icd_dispatch *next;
        const struct extension *extension; // where the function is an extension's
    };
    const void *site;
    enum trace_function function;
    cl_int status;
    int saved_errno; // as the program left it, and later as the driver did
    uint32_t seq;    // of the call's event
    bool recorded;   // that event was written
    bool has_return; // it needs a `returned` event: it blocks, or has a result
    struct {
        uint64_t event, result;
    } returned;
    uint64_t began, duration; // in the driver, under --timing
};

// The first step of each wrapper. `next` has the functions below the shim. `is_quick` says that,
// with the default settings, the shim's part of this function reaches no cancellation point and so
// needs no isolation.
__attribute__((always_inline)) static inline void
call_enter(struct call *call, enum trace_function function, const void *site,
           const cl_icd_dispatch *next, bool is_quick)
{
    int saved_errno = errno;
    call_inside = true;
    session_count_call();
    if (!is_quick || __builtin_expect(settings.isolates_all_calls, 0))
        isolation_set(true);
    if (recorder_is_on() && !sites_is_ready(site))
        site = callers_find_site(site);
    *call =
        (struct call){.next = next, .site = site, .function = function, .saved_errno = saved_errno};
}

// The thread's counters, if a call that needs no event may leave out call_enter() and all that
// follows it. Otherwise NULL.
static inline struct thread *call_may_be_short(void)
{
    return session_has_changed() || !hooks.allows_short_calls ? NULL : recorder_self;
}

static inline void call_end_short(const bool *unused)
{
    (void)unused;
    call_inside = false;
}

// The second step for a command or a wait.
static inline void call_find_stack(struct call *call)
{
    if (recorder_is_on())
        call->site = callers_find_stack(call->site);
}

// These two go around the program's own call of the driver, which runs without isolation and with
// the program's errno. Pass the result of the first to the second.
static inline bool call_enter_driver(struct call *call)
{
    bool was_isolated = isolation_set(false);
    errno = call->saved_errno;
    return was_isolated;
}

static inline void call_leave_driver(struct call *call, bool was_isolated)
{
    call->saved_errno = errno;
    isolation_set(was_isolated);
}

// These go around the two above, wherever `hooks.wraps_driver` may be set.
static inline void call_start_clock(struct call *call)
{
    if (hooks.times_calls)
        call->began = budget_now();
}

static inline void call_stop_clock(struct call *call)
{
    if (hooks.times_calls)
        call->duration = budget_now() - call->began;
}

// Records a call that has no event of its own, unless it is recorded already.
void call_record(struct call *call, struct trace_list arguments);

// Records the call's callers, for where its site may be inside a library and tell the user little.
// Too slow for every launch.
void call_write_backtrace(const struct call *call);

// Writes the call's `returned` event at once, with a sample that lies on the caller's stack.
// Otherwise call_leave() writes it.
void call_return(struct call *call, struct trace_bytes sample);

static inline void call_leave(struct call *call)
{
    if (call->has_return)
        call_return(call, (struct trace_bytes){0});
    isolation_set(false);
    errno = call->saved_errno;
}

static inline void call_unwind(const struct call *call)
{
    (void)call;
    call_inside = false;
}

// Declares a wrapper's call, and clears `call_inside` however the block is left. That matters for a
// thread that is cancelled in the driver, as its clean-up handlers may make more calls.
#define SCOPED_CALL(name) __attribute__((cleanup(call_unwind))) struct call name

// A list that the program passed. Where it is NULL, the driver will refuse a count above 0.
static inline struct trace_list list_of(const void *items, cl_uint count)
{
    return (struct trace_list){items, items ? count : 0};
}
