// Where the shim and other loaded libraries lie.
#pragma once

#include <stdbool.h>

bool libraries_is_in_shim(const void *address);

// The path of the shim's own file, as the dynamic linker knows it.
const char *libraries_shim_path(void);

// The real folder of that file, which also holds the provider and the OpenCL layer.
const char *libraries_shim_directory(void);

// Returns a new handle of the library that holds `address`, or NULL. The library stays loaded until
// the handle is closed.
void *libraries_open_at(const void *address);
