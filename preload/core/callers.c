// Looks up the stack, past the loader and any runtime or interpreter.
#include "preload/core/callers.h"

#include "preload/core/isolation.h"
#include "preload/core/recorder.h"
#include "preload/core/sites.h"
#include "preload/core/stacks.h"

#include <execinfo.h>
#include <string.h>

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

const void *callers_find_stack_slowly(const void *site)
{
    struct site *known = !site || stacks_is_stack(site) ? NULL : sites_find(site);
    if (!known || !known->in_library)
        return site;
    const void *stack = known->is_script_line ? stacks_of_script(site) : stacks_find(known);
    return stack ? stack : site;
}

size_t callers_join_script(void *const *frames, size_t depth, const void **callers)
{
    const void *lines[MAX_SCRIPT_LINES];
    size_t count = 0, line_count = sites_interpreter->list_lines(lines, true, &(bool){false});
    for (; count < depth && count < TRACE_MAX_FRAMES; count++) {
        if (sites_find(frames[count])->runs_scripts && line_count)
            break;
        callers[count] = frames[count];
    }
    memcpy(callers + count, lines, line_count * sizeof *lines);
    return count + line_count;
}

static size_t list_callers(const void *address, const void **callers)
{
    void *frames[OWN_FRAMES + TRACE_MAX_FRAMES];
    int depth = backtrace(frames, LENGTH(frames)), next = 0;
    while (next < depth && frames[next++] != address) {
    }
    return callers_join_script(frames + next, (size_t)(depth - next), callers);
}

void callers_write_backtrace(const void *address)
{
    struct site *site = stacks_is_stack(address) ? NULL : sites_find(address);
    if (!site || (site->is_script_line && !site->in_library) ||
        !sites_may_unwind(site, FREE_BACKTRACES))
        return;

    ISOLATED;
    uint64_t began = budget_now();
    const void *frames[TRACE_MAX_FRAMES + MAX_SCRIPT_LINES];
    size_t count = site->is_script_line
                       ? sites_interpreter->list_lines(frames, false, &(bool){false})
                       : list_callers(address, frames);
    if (count)
        EMIT(backtrace, .frames = {frames, (uint32_t)count});
    budget_spend(&site->backtrace_budget, budget_now() - began);
}
