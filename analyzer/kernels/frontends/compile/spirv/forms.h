// Rewrites a translated module into the forms that Clang makes of OpenCL C, which the slicer knows.
//
// This folder relies on the translator's code for built-in instructions, its metadata, and its
// option for constants. Known to hold for its versions 15 and 19.
#pragma once

#include <llvm-c/Core.h>
#include <stdbool.h>

// Whether an optimizer has been at its kernels. Ask this first.
bool ldc_spirv_is_optimized(LLVMModuleRef module);

// Comes before the module is made flat.
void ldc_spirv_rewrite(LLVMModuleRef module);

// Comes after that.
void ldc_spirv_rewrite_flat(LLVMModuleRef module, bool is_optimized);
