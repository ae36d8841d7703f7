// Turns the bitcode of an OpenCL program into one LLVM module whose kernels are flat functions in
// SSA form.
#pragma once

#include <glib.h>
#include <llvm-c/Core.h>
#include <stdbool.h>

// `units` has a GBytes for each. The context owns the module.
LLVMModuleRef ldc_module_link(LLVMContextRef context, const GPtrArray *units, GError **error);

bool ldc_module_flatten(LLVMModuleRef module, GError **error);

bool ldc_function_is_kernel(LLVMValueRef function);

// Unrolls the loops of a few iterations, and lifts more variables out of memory. False if it fails.
bool ldc_module_unroll(LLVMModuleRef module);

// Whether it has come from SPIR-V.
bool ldc_module_is_translated(LLVMModuleRef module);
