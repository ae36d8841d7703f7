// Where the compilers are that go with this build's LLVM.
#pragma once

#include <glib.h>

#include "llvm.h"

// NULL if it is not installed.
static inline char *ldc_find_clang(void)
{
    const char *named = g_getenv("LDCHECKER_CLANG");
    return g_find_program_in_path(named && *named ? named : LDC_CLANG);
}

// The newest translator of SPIR-V whose bitcode this LLVM reads. NULL if none is installed.
static inline char *ldc_find_translator(void)
{
    enum { OLDEST = 15 };
    char *path = NULL;
    for (gint64 version = g_ascii_strtoll(LDC_LLVM_VERSION, NULL, 10); !path && version >= OLDEST;
         version--) {
        g_autofree char *name = g_strdup_printf("llvm-spirv-%" G_GINT64_FORMAT, version);
        path = g_find_program_in_path(name);
    }
    return path;
}
