// Makes each pointer within a struct parameter a further parameter of the kernel.
#pragma once

#include <glib.h>
#include <llvm-c/Core.h>

// A pointer that a kernel loads from one of its parameters.
typedef struct {
    unsigned parameter, offset;
    GPtrArray *loads; // each gives a pointer, or an integer that is made one
} LdcStructPointer;

// A new array of LdcStructPointer, ordered by parameter and offset.
GArray *ldc_members_find(LLVMValueRef kernel);

// Returns the kernel with those as its last parameters. Unless there are none, that is a new
// function in the old one's place.
LLVMValueRef ldc_members_make_parameters(LLVMValueRef kernel, const GArray *members);
