// The shim's functions that stand in for the driver's and the run-time compilers'.
#pragma once

#include <stdbool.h>

// Whether a function of this name gets a wrapper. One that the shim does not know does.
bool wrappers_want(const char *symbol);

// The wrapper of such a function, or NULL.
void *wrappers_wrap(const char *symbol, void *function);
