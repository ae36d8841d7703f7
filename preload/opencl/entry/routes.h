// The ways from the program into the shim, and from the shim on to the loader.
#pragma once

#include "preload/opencl/driver.h"

// Generated tables: the shim's exported functions, its functions as a layer, and functions that
// only fail, for those that the loader lacks.
extern const cl_icd_dispatch routes_exported, routes_layer, routes_missing;

// The slow path of routes_by_symbol(): finds the loader.
const cl_icd_dispatch *routes_resolve(const void *caller);

// Given the loader's `function` of this name, returns the shim's wrapper that leads to it, or NULL.
void *routes_wrapper_of(const char *name, void *function);

// The functions that `caller` would have reached without the shim.
static inline const cl_icd_dispatch *routes_by_symbol(const void *caller)
{
    const cl_icd_dispatch *next = atomic_load_explicit(&driver_below_symbols, memory_order_acquire);
    return next ? next : routes_resolve(caller);
}
