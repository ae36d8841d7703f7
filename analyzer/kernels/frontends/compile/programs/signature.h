// Describes a kernel's parameters and their types.
#pragma once

#include "analyzer/kernels/json.h"

#include <llvm-c/Core.h>

// Adds "parameters" and "types" to `description`. The parameters end with `members`, an array of
// LdcStructPointer. `variables` is from ldc_variables_find(). False for a kernel that Clang made up
// itself.
bool ldc_signature_describe(LLVMValueRef kernel, GHashTable *variables, const GArray *members,
                            json_object *description);
