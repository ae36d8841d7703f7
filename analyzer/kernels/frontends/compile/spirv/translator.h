// Runs Khronos's translator from SPIR-V to LLVM.
#pragma once

#include <glib.h>

// Returns LLVM bitcode. `constants` is as in LdcUnit.
GBytes *ldc_spirv_translate(const char *translator, GBytes *module, const char *constants,
                            GError **error);
