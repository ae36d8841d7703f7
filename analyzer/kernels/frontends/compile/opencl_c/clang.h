// Runs Clang on one unit, with no file in reach but the unit's own.
#pragma once

#include "analyzer/kernels/frontends/compile/opencl_c/request.h"

// Returns LLVM bitcode. `prelude` is read before the source.
GBytes *ldc_clang_compile(const LdcRequest *request, const LdcRequestUnit *unit,
                          const char *prelude, GError **error);
