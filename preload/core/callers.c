// Looks up the stack, past the loader and any runtime or interpreter.
#include "preload/core/callers.h"

#include "preload/core/isolation.h"
#include "preload/core/recorder.h"
#include "preload/core/sites.h"
#include "preload/core/stacks.h"

#include <execinfo.h>

enum {
    OWN_FRAMES = 8, // at most this many frames of the shim and the loader lie above a call site
    FREE_BACKTRACES = 256,
};

// The first return address on the stack that is neither the shim's nor the OpenCL loader's.
static const void *behind_loader(void)
{
    ISOLATED;
    void *frames[OWN_FRAMES];
    int count = backtrace(frames, OWN_FRAMES);
    for (int i = 0; i < count; i++) {
        if (!sites_find(frames[i])->in_loader)
            return frames[i];
    }
    return NULL;
}

const void *callers_find_site(const void *address)
{
    const struct site *site = sites_find(address);
    if (site->in_loader && (address = behind_loader()))
        site = sites_find(address);
    const void *behind = site->in_runtime       ? stacks_current()
                         : site->in_interpreter ? sites_interpreter->current_line()
                                                : NULL;
    return behind ? behind : address;
}

void callers_write_backtrace(const void *address)
{
    struct site *site = stacks_is_stack(address) ? NULL : sites_find(address);
    if (!site || site->has_no_callers)
        return;
    if (atomic_load_explicit(&site->backtraces, memory_order_relaxed) < FREE_BACKTRACES)
        atomic_fetch_add(&site->backtraces, 1);
    else if (!budget_claim(&site->backtrace_budget))
        return;

    ISOLATED;
    uint64_t began = budget_now();
    void *frames[OWN_FRAMES + TRACE_MAX_FRAMES];
    int count = backtrace(frames, LENGTH(frames)), first = 0;
    while (first < count && frames[first++] != address) {
    }
    if (count > first + TRACE_MAX_FRAMES)
        count = first + TRACE_MAX_FRAMES;
    for (int i = first; i < count; i++)
        sites_find(frames[i]);
    if (count > first)
        EMIT(backtrace, .frames = {frames + first, (uint32_t)(count - first)});
    budget_spend(&site->backtrace_budget, budget_now() - began);
}
