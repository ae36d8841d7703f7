// Call sites: tells the trace, once for each return address, in which module it lies.
#pragma once

#include "preload/core/budget.h"

#include <stddef.h>

struct site {
    _Atomic uintptr_t address;
    _Atomic uintptr_t ready; // `address` again, once it is announced, if it is the true caller
    _Atomic uint64_t module; // a hash of the one that was announced; 0 for none
    atomic_bool announced;
    bool in_loader;      // the true caller is further up the stack
    bool in_interpreter; // the true caller is a script
    bool has_no_callers;
    atomic_uint backtraces;
    budget_t backtrace_budget;
};

// Never NULL. Past the table's capacity, a site stays without a module.
struct site *sites_find(const void *address);

enum { SITES_TABLE_BITS = 14 };
extern struct site sites_table[1 << SITES_TABLE_BITS];

static inline size_t sites_first_place(const void *address)
{
    return (uintptr_t)address * 0x9e3779b97f4a7c15 >> (64 - SITES_TABLE_BITS);
}

// True for nearly every call: the trace has the site already, and it is the true caller.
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

// Called before the first site is looked up.
void sites_set_interpreter(const struct interpreter *interpreter);

// Returns the program's own site for a call that returns to `address`. That is `address` itself,
// unless it lies in the OpenCL loader or in an interpreter's module. May give NULL.
const void *sites_behind(const void *address);

// Writes the callers of `address`, as far as its site's budget allows.
void sites_write_backtrace(const void *address);

void sites_restate(void);

// Tells the trace of the sites whose module is gone, and forgets them. Returns whether there were
// any. Another module may come to lie at their addresses.
bool sites_forget_unloaded(void);

// Whether `address` was a site, and is forgotten.
bool sites_is_unloaded(const void *address);
