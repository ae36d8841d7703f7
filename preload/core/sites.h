// Call sites. An event holds only its call's return address. The first time that an address is
// seen, a `site` event says in which module it lies, so that a reader can find the source line.
#pragma once

#include "preload/core/budget.h"

#include <stddef.h>

struct site {
    _Atomic uintptr_t address;
    // Equals `address` once the site is announced, if it is in the program's own code.
    _Atomic uintptr_t ready;
    _Atomic uint64_t module; // a hash of the module that it was announced with; 0 for none
    atomic_bool announced;
    atomic_bool in_loader;      // in a loader or the shim: the program's call is further up
    atomic_bool in_runtime;     // in a runtime such as SYCL's: the program's call is far further up
    atomic_bool in_interpreter; // in an interpreter's module: the program's call is in a script
    atomic_bool in_library;     // in a shared object or a package: it may be further up
    atomic_bool runs_scripts;   // in the interpreter itself
    atomic_bool is_script_line; // no address, but what `current_line` gave
    atomic_uint backtraces;
    budget_t backtrace_budget;
};

// Announces the site if it is new. Never returns NULL: once the table is full, a new site is just
// not announced.
struct site *sites_find(const void *address);

enum { SITES_TABLE_BITS = 14 };
extern struct site sites_table[1 << SITES_TABLE_BITS];

static inline size_t sites_first_place(const void *address)
{
    return (uintptr_t)address * 0x9e3779b97f4a7c15 >> (64 - SITES_TABLE_BITS);
}

// The quick test that nearly every call passes: the site is announced, and lies in the program's
// own code. Otherwise use callers_find_site().
static inline bool sites_is_ready(const void *address)
{
    const struct site *site = &sites_table[sites_first_place(address)];
    return atomic_load_explicit(&site->ready, memory_order_acquire) == (uintptr_t)address;
}

// Whether the stack may be unwound for the site now: that many times, and then as its budget
// allows.
static inline bool sites_may_unwind(struct site *site, unsigned free_times)
{
    if (atomic_load_explicit(&site->backtraces, memory_order_relaxed) >= free_times)
        return budget_claim(&site->backtrace_budget);
    atomic_fetch_add(&site->backtraces, 1);
    return true;
}

enum { MAX_SCRIPT_LINES = 4 };

// An interpreter whose scripts make their calls through a compiled module, as Python's do through
// PyOpenCL.
struct interpreter {
    bool (*adopt_module)(const char *path); // whether this file is such a module
    const void *(*current_line)(void);      // a site for this thread's line of script, or NULL

    // Lists sites for the innermost lines of the user's own scripts on this thread, and returns
    // their number. If asked, a package's line comes first where that is the innermost of all.
    // `has_own` must be false, and is set if any line is the user's.
    size_t (*list_lines)(const void *lines[MAX_SCRIPT_LINES], bool wants_innermost, bool *has_own);
    const void *code; // an address in the interpreter; NULL where `list_lines` never finds any
};

// Set before the first site is looked up.
extern const struct interpreter *sites_interpreter;

// Announces each known site again.
void sites_restate(void);

// Tells the trace of the sites whose module is gone, and forgets them. Returns whether there were
// any. Another module may come to lie at their addresses.
bool sites_forget_unloaded(void);

// Whether `address` is a site that sites_forget_unloaded() has forgotten.
bool sites_is_unloaded(const void *address);
