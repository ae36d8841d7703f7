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
    atomic_bool has_no_callers;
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

// An interpreter whose scripts make their calls through a compiled module, as Python's do through
// PyOpenCL.
struct interpreter {
    bool (*adopt_module)(const char *path); // whether this file is such a module
    const void *(*current_line)(void);      // a site for this thread's line of script, or NULL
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
