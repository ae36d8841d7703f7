// Rewrites OpenCL C so that it can include only the files that it is given.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Returns the name to include in place of `name`, or NULL where there is no such file.
typedef const char *LdcIncludeResolver(const char *name, void *data);

// What cannot be resolved becomes an #error, which is harmless in a branch that is not taken.
// Line numbers stay, but for those within a continued line.
char *ldc_confine_includes(const char *source, LdcIncludeResolver *resolve, void *data);
