// The program's own code behind a call site.
#pragma once

#include "preload/core/sites.h"

// Returns the program's own site for a call that returns to `address`. That is `address` itself,
// unless it lies in the OpenCL loader, a runtime or an interpreter's module. May give NULL.
const void *callers_find_site(const void *address);

const void *callers_find_stack_slowly(const void *site);

// For a command or a wait, whose `site` may be the one place at which a library makes them all.
// Returns a stack of the callers in that case, and else `site`.
static inline const void *callers_find_stack(const void *site)
{
    return sites_is_ready(site) && !sites_table[sites_first_place(site)].in_library
               ? site
               : callers_find_stack_slowly(site);
}

// Announces and copies this thread's frames, with a script's lines in the place of its
// interpreter's. `callers` has room for TRACE_MAX_FRAMES + MAX_SCRIPT_LINES. Returns their number.
size_t callers_join_script(void *const *frames, size_t depth, const void **callers);

// Writes a `backtrace` event with the callers of `address`. After a site's first few hundred, it
// does so only as far as the site's budget allows.
void callers_write_backtrace(const void *address);
