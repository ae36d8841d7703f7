// What the parts of the lowering share. A vector becomes one operand for each of its lanes.
//
// They rely on the names that Clang and LLVM give a kernel's variables and the pieces of a struct.
// Known to hold for LLVM 19.
#pragma once

#include "analyzer/kernels/body.h"
#include "analyzer/kernels/frontends/compile/lowering/body.h"
#include "analyzer/kernels/frontends/compile/slicer/ir.h"

#include <llvm-c/Target.h>

enum { LDC_MOST_LANES = 64 };

typedef int32_t LdcValueId;

typedef struct {
    const LdcLanguage *language;
    LLVMValueRef kernel;
    LLVMTargetDataRef layout;
    GArray *instructions, *constants;
    GHashTable *constant_operands; // by LdcBodyConstant
    GHashTable *lanes;             // an instruction's operands, by the instruction
    GHashTable *regions;           // one more than the number, by parameter or variable
    json_object *variables;
    uint64_t place;        // of what is being lowered
    LdcValueId last_write; // the latest instruction that may change memory, or begins a block
} LdcLowering;

// operands.c
LdcValueId ldc_lower_constant(LdcLowering *lowering, LdcBodyConstantKind kind, uint64_t bits);
LdcValueId ldc_lower_lane(LdcLowering *lowering, LLVMValueRef value, unsigned lane);
// The operands that the instruction's lanes are to be kept in. They start as unknown.
LdcValueId *ldc_lower_results(LdcLowering *lowering, LLVMValueRef instruction);
// The bits of one lane; 0 where the type is not a number of up to 64 bits, or a pointer.
unsigned ldc_lower_width(const LdcLowering *lowering, LLVMValueRef value);
LdcValueId ldc_lower_emit(LdcLowering *lowering, LdcBodyInstruction instruction);

static inline LdcValueId ldc_lower_number(LdcLowering *lowering, uint64_t bits)
{
    return ldc_lower_constant(lowering, LDC_BODY_NUMBER, bits);
}

static inline LdcValueId ldc_lower_operand(LdcLowering *lowering, LLVMValueRef user, unsigned index,
                                           unsigned lane)
{
    return ldc_lower_lane(lowering, LLVMGetOperand(user, index), lane);
}

#define LDC_EMIT_3(lowering, name, bits, options, constant, a, b, c)         \
    ldc_lower_emit(lowering, (LdcBodyInstruction){.immediate = (constant),   \
                                                  .operands = {a, b, c},     \
                                                  .opcode = (uint8_t)(name), \
                                                  .width = (uint8_t)(bits),  \
                                                  .flags = (uint16_t)(options)})
#define LDC_EMIT_2(lowering, name, bits, options, constant, a, b) \
    LDC_EMIT_3(lowering, name, bits, options, constant, a, b, LDC_BODY_NO_OPERAND)
#define LDC_EMIT_1(lowering, name, bits, options, constant, a) \
    LDC_EMIT_2(lowering, name, bits, options, constant, a, LDC_BODY_NO_OPERAND)
#define LDC_EMIT_0(lowering, name) LDC_EMIT_1(lowering, name, 0, 0, 0, LDC_BODY_NO_OPERAND)

// expressions.c: one lane of an instruction or a constant expression that has no effect.
LdcValueId ldc_lower_expression(LdcLowering *lowering, LLVMValueRef value, unsigned lane);

// accesses.c
void ldc_lower_load(LdcLowering *lowering, LLVMValueRef load);
void ldc_lower_store(LdcLowering *lowering, LLVMValueRef store);
// Each returns false for a call that is not of its kind.
bool ldc_lower_memory_call(LdcLowering *lowering, LLVMValueRef call, const LdcCallee *callee);

// group_calls.c and pure_calls.c
bool ldc_lower_group_call(LdcLowering *lowering, LLVMValueRef call, const LdcCallee *callee);
void ldc_lower_pure_call(LdcLowering *lowering, LLVMValueRef call, const LdcCallee *callee);

// pruning.c: drops the instructions that have no effect, and renumbers the rest.
void ldc_lower_prune(GArray *instructions);
