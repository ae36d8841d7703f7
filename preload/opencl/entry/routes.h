// The ways from the program into the shim, and from the shim on to the loader.
#pragma once

#include "tracepoints/opencl.h"

#include <stdatomic.h>

// Generated: the shim's exported functions, its layer, and stand-ins that only fail.
extern const cl_icd_dispatch routes_exported, routes_layer, routes_missing;

extern const cl_icd_dispatch *routes_below_layer;
extern _Atomic(const cl_icd_dispatch *) routes_below_symbols;

const cl_icd_dispatch *routes_resolve(const void *caller);

// The shim's function that passes calls on to `function`, a loader's function of that name; or
// NULL.
void *routes_wrapper_of(const char *name, void *function);

// The functions that `caller` would have reached without the shim.
static inline const cl_icd_dispatch *routes_by_symbol(const void *caller)
{
    const cl_icd_dispatch *next = atomic_load_explicit(&routes_below_symbols, memory_order_acquire);
    return next ? next : routes_resolve(caller);
}

// For the shim's own calls. Other layers and interposers need not see them.
static inline const cl_icd_dispatch *routes_own(void)
{
    return routes_below_layer ? routes_below_layer : routes_below_symbols;
}

#define DRIVER (*routes_own())
