// What a program takes from shared libraries, and which of them it loads.
#pragma once

#include <glib.h>

// The "name@version" of each symbol that the file takes from a library whose name has this prefix.
// None, where it is not an ELF file.
GPtrArray *ldc_linkage_imports(const char *path, const char *library);

// The "name@version" of each symbol that the file defines.
GPtrArray *ldc_linkage_exports(const char *path);

// The paths of the libraries that it starts with, given one more to preload or NULL.
GPtrArray *ldc_linkage_libraries(const char *program, const char *preload, GError **error);
