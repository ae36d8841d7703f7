// Small questions about LLVM values and types.
#pragma once

#include <glib.h>
#include <llvm-c/Core.h>
#include <llvm/Config/llvm-config.h>
#include <stdbool.h>

// The name of the pass that turns a switch into branches.
#if LLVM_VERSION_MAJOR >= 19
#define LDC_IR_LOWER_SWITCH "lower-switch"
#else
#define LDC_IR_LOWER_SWITCH "lowerswitch"
#endif

enum {
    LDC_SPACE_PRIVATE,
    LDC_SPACE_GLOBAL,
    LDC_SPACE_CONSTANT,
    LDC_SPACE_LOCAL,
    LDC_SPACE_GENERIC
};

// The name that a front end gives to a load which the source may make only under a condition.
#define LDC_IR_EARLY_LOAD "early"

// The name of the variable that stands for a CUDA kernel's shared and local memory.
#define LDC_IR_ELSEWHERE "elsewhere"

unsigned ldc_ir_attribute_kind(const char *name);

// The attribute that tells whether all work-groups of the kernel have one size, or NULL.
LLVMAttributeRef ldc_ir_uniform_groups_attribute(LLVMValueRef kernel);

// Returns the struct that a parameter passes by value, or NULL.
LLVMTypeRef ldc_ir_struct_parameter(LLVMValueRef function, unsigned index);

// `passes` is a pipeline as LLVM's `opt` takes it.
bool ldc_ir_run_passes(LLVMModuleRef module, const char *passes, GError **error);

// A new array of all instructions of the module.
GPtrArray *ldc_ir_list_instructions(LLVMModuleRef module);

// Of an instruction or a constant expression; 0 for any other value.
LLVMOpcode ldc_ir_opcode(LLVMValueRef value);

// Whether it is a cast from one pointer to another, and the pointer behind any such casts.
bool ldc_ir_is_pointer_cast(LLVMValueRef value);
LLVMValueRef ldc_ir_strip_casts(LLVMValueRef value);

// Whether a terminator is a branch, with or without a condition.
bool ldc_ir_is_branch(LLVMValueRef terminator);

// Whether the type is that of an OpenCL handle with this name, such as "spirv.Image".
bool ldc_ir_is_handle_type(LLVMTypeRef type, const char *name);

bool ldc_ir_is_vector(LLVMValueRef value);
unsigned ldc_ir_lane_count(LLVMValueRef value);
LLVMTypeRef ldc_ir_lane_type(LLVMValueRef value);

// Whether it is a pointer or a handle, such as an image.
bool ldc_ir_is_reference(LLVMValueRef value);
bool ldc_ir_is_null(LLVMValueRef value);

// 16, 32 or 64 for a floating-point type, else 0.
unsigned ldc_ir_precision(LLVMTypeRef type);

// The width of the node that stands for a scalar of this type.
unsigned ldc_ir_node_width(LLVMTypeRef type);

// Follows a lane back through shuffles and insertions. Returns NULL for an undefined lane.
LLVMValueRef ldc_ir_lane_source(LLVMValueRef vector, unsigned *lane);

// Clang builds a choice between two vectors from a comparison's result, or its complement.
bool ldc_ir_is_choice_mask(LLVMValueRef value);

// Whether it is a variable at program scope of OpenCL C that a launch may change.
bool ldc_ir_is_lasting_variable(LLVMValueRef value);

// The bytes of each lane that a call such as sincos() stores through its last argument; else 0.
unsigned ldc_ir_second_result_size(LLVMValueRef value);

typedef struct {
    char name[64];         // without mangling; empty unless it is a function with no body here
    const char *signature; // the mangled parameters; empty where the name is not mangled
} LdcCallee;

LdcCallee ldc_ir_callee(LLVMValueRef call);
bool ldc_callee_takes_signed(const LdcCallee *callee);

// The size of what the first pointer parameter points to, or 0.
unsigned ldc_callee_pointee_size(const LdcCallee *callee);
