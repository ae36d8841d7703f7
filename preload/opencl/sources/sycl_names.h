// Short names for SYCL's kernels, which the driver knows by the mangled name of a C++ type.
#pragma once

// Returns a new string, or NULL for a name that is not SYCL's. A kernel that the program has named
// gets that name. A lambda is "function::lambda#2", or "function::lambda#2.3" within another.
char *sycl_names_shorten(const char *symbol);

// The same from a demangled type, which it overwrites.
char *sycl_names_shorten_type(char *type);
