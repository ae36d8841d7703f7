// Describes a kernel's parameters and their types.
#pragma once

#include "analyzer/kernels/json.h"

#include <llvm-c/Core.h>

// Adds "parameters" and "types" to `description`. False for a kernel that Clang made up itself.
bool ldc_signature_describe(LLVMValueRef kernel, json_object *description);
