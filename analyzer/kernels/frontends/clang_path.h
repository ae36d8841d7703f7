// Where the Clang is that goes with this build's LLVM.
#pragma once

#include <glib.h>

#include "llvm.h"

// NULL if it is not installed.
static inline char *ldc_find_clang(void)
{
    const char *named = g_getenv("LDCHECKER_CLANG");
    return g_find_program_in_path(named && *named ? named : LDC_CLANG);
}
