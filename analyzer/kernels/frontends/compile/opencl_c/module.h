// Turns a request into one LLVM module whose kernels are flat functions in SSA form.
#pragma once

#include "analyzer/kernels/frontends/compile/opencl_c/request.h"

#include <llvm-c/Core.h>

LLVMModuleRef ldc_module_build(LLVMContextRef context, const LdcRequest *request,
                               const char *prelude, GError **error);

bool ldc_function_is_kernel(LLVMValueRef function);

// Unrolls the loops of a few iterations, and lifts more variables out of memory. False if it fails.
bool ldc_module_unroll(LLVMModuleRef module);
