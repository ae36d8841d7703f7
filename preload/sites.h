// Call sites: tells the trace, once for each return address, in which module it lies.
#pragma once

#include "preload/budget.h"

struct site {
    _Atomic uintptr_t address;
    atomic_bool announced;
    bool in_loader; // the true caller is further up the stack
    atomic_uint backtraces;
    budget_t backtrace_budget;
};

// Never NULL. Past the table's capacity, a site stays without a module.
struct site *sites_find(const void *address);

// The first return address on the stack that is neither the shim's nor the OpenCL loader's.
const void *sites_behind_loader(void);

// Writes the callers of `address`, as far as its site's budget allows.
void sites_write_backtrace(const void *address);

void sites_restate(void);
