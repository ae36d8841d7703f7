// The OpenCL functions below the shim, and each thread's state in a call of them.
#pragma once

#include "tracepoints/opencl.h"

#include <stdatomic.h>
#include <stdbool.h>

// The most devices of one context or program that the shim looks at.
enum { MAX_DEVICES = 256 };

// Where calls go on to: those that reached the shim as a layer of the loader, and those that
// reached it by symbol. entry/routes.c sets each when it is first needed.
extern const cl_icd_dispatch *driver_below_layer;
extern _Atomic(const cl_icd_dispatch *) driver_below_symbols;

// DRIVER.clFoo(...) makes a call of the shim's own. It takes the lowest table, as other layers and
// interposers need not see it.
#define DRIVER (*(driver_below_layer ? driver_below_layer : driver_below_symbols))

// Set while the thread is in a wrapper. A call that came in by symbol reaches the shim a second
// time as a layer, and must then be passed on without being recorded again.
extern _Thread_local bool call_inside;

// Set while the shim makes calls of its own. Their errors are kept from the program's error
// callback.
extern _Thread_local bool call_is_own;
