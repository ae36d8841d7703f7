// Finds the macros that a program's preprocessor directives test.
#pragma once

#include "analyzer/kernels/frontends/compile/opencl_c/request.h"

typedef struct {
    GPtrArray *driver;     // macros that only some drivers define, and the options do not
    GPtrArray *extensions; // names of extensions and features
    const char *compared;  // one of `driver` whose exact value is tested, or NULL
    bool tests_language;   // a unit without -cl-std tests the version of OpenCL C, or a feature
} LdcMacros;

void ldc_macros_find(LdcMacros *macros, const LdcRequest *request);
void ldc_macros_clear(LdcMacros *macros);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LdcMacros, ldc_macros_clear)

// Appends directives that define a driver's macro, or remove it if Clang defines it here.
void ldc_macros_append_opposite(GString *directives, const char *name);
