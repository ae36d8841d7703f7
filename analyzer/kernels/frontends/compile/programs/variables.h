// Finds the source's variables behind a kernel's parameters and its arrays, in debug information.
#pragma once

#include <glib.h>
#include <llvm-c/Core.h>

// A new table from each parameter to the node of its variable, where that is known. Gives each
// private variable that has no name the source's. The module is flat.
GHashTable *ldc_variables_find(LLVMModuleRef module);

// A new string; empty where the variable has none.
char *ldc_variable_name(LLVMValueRef variable);
