// The table of a kernel's types in the helper's reply. Each function that adds one returns its
// index.
#pragma once

#include "analyzer/kernels/json.h"

#include <llvm-c/Target.h>

typedef struct {
    json_object *list;
    GHashTable *indices; // by debug info node
    LLVMTargetDataRef layout;
} LdcTypeTable;

size_t ldc_types_add_opaque(LdcTypeTable *types, const char *name, size_t size);
const char *ldc_types_name(const LdcTypeTable *types, size_t index);
size_t ldc_types_size(const LdcTypeTable *types, size_t index);

// From a type's debug information, and from that of a pointer to it.
size_t ldc_types_add_declared(LdcTypeTable *types, LLVMValueRef declared);
size_t ldc_types_add_pointee(LdcTypeTable *types, LLVMValueRef declared);

// Without that, from LLVM's type. It does not tell unsigned integers from signed ones.
size_t ldc_types_add_compiled(LdcTypeTable *types, LLVMTypeRef type);

// What the kernel loads and stores through any of these pointers, if that is of one type.
size_t ldc_types_add_accessed(LdcTypeTable *types, const LLVMValueRef *pointers, size_t count);

// In debug information: the type of a variable, and that of a function's parameter, which is NULL
// unless the function has `count` of them.
LLVMValueRef ldc_type_of_variable(LLVMValueRef variable);
LLVMValueRef ldc_type_of_parameter(LLVMValueRef subprogram, unsigned index, unsigned count);

// The pointer that lies at `offset` in a declared struct, or NULL. Appends ".name" for each member
// on the way.
LLVMValueRef ldc_type_find_pointer(LLVMValueRef declared, size_t offset, GString *path);
