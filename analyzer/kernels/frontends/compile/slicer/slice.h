// Reduces a kernel in LLVM's form to its slice. This is all that a front end needs of the slicer.
#pragma once

#include "analyzer/kernels/json.h"

#include <llvm-c/Core.h>

// What the slicer has to know of the language that a kernel was written in.
typedef struct {
    // The source of an access: the file's number, then 32 bits of line. 0 where it is unknown.
    uint64_t (*place_of)(const void *sources, LLVMValueRef access);
    const void *sources;

    // A pointer's type tells private, global, constant and local memory apart, as in ir.h.
    bool has_address_spaces;
    // An optimizer has merged equal loads, and may have moved a load ahead of its condition.
    bool is_optimized;
    bool volatile_is_atomic;
    unsigned warp_size; // 0 where the driver chooses sub-groups
} LdcLanguage;

// Adds "slice" or "unanalyzed" to the kernel's description. The kernel calls no function that has a
// body, and is in loop-closed SSA form.
void ldc_slice_describe(const LdcLanguage *language, LLVMValueRef kernel, json_object *description);
