// Small questions about LLVM values and types, and about the mangled names of built-in functions.
#include "analyzer/kernels/frontends/compile/slicer/ir.h"

#include <gio/gio.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdlib.h>

unsigned ldc_ir_attribute_kind(const char *name)
{
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

LLVMAttributeRef ldc_ir_uniform_groups_attribute(LLVMValueRef kernel)
{
    static const char name[] = "uniform-work-group-size";
    return LLVMGetStringAttributeAtIndex(kernel, (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
                                         name, sizeof name - 1);
}

LLVMTypeRef ldc_ir_struct_parameter(LLVMValueRef function, unsigned index)
{
    LLVMAttributeRef attribute =
        LLVMGetEnumAttributeAtIndex(function, index + 1, ldc_ir_attribute_kind("byval"));
    return attribute ? LLVMGetTypeAttributeValue(attribute) : NULL;
}

bool ldc_ir_run_passes(LLVMModuleRef module, const char *passes, GError **error)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef failure = LLVMRunPasses(module, passes, NULL, options);
    LLVMDisposePassBuilderOptions(options);
    if (failure) {
        char *message = LLVMGetErrorMessage(failure);
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_FAILED, "LLVM failed: %s", message);
        LLVMDisposeErrorMessage(message);
    }
    return !failure;
}

GPtrArray *ldc_ir_list_instructions(LLVMModuleRef module)
{
    GPtrArray *all = g_ptr_array_new();
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function))
        for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
             block = LLVMGetNextBasicBlock(block))
            for (LLVMValueRef instruction = LLVMGetFirstInstruction(block); instruction;
                 instruction = LLVMGetNextInstruction(instruction))
                g_ptr_array_add(all, instruction);
    return all;
}

LLVMOpcode ldc_ir_opcode(LLVMValueRef value)
{
    return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
}

bool ldc_ir_is_pointer_cast(LLVMValueRef value)
{
    LLVMOpcode opcode = ldc_ir_opcode(value);
    return (opcode == LLVMAddrSpaceCast || opcode == LLVMBitCast) && ldc_ir_is_reference(value);
}

LLVMValueRef ldc_ir_strip_casts(LLVMValueRef value)
{
    while (ldc_ir_is_pointer_cast(value))
        value = LLVMGetOperand(value, 0);
    return value;
}

bool ldc_ir_is_branch(LLVMValueRef terminator)
{
#if LLVM_VERSION_MAJOR >= 23
    return LLVMIsAUncondBrInst(terminator) || LLVMIsACondBrInst(terminator);
#else
    return LLVMIsABranchInst(terminator);
#endif
}

bool ldc_ir_is_handle_type(LLVMTypeRef type, const char *name)
{
    if (LLVMGetTypeKind(type) != LLVMTargetExtTypeKind)
        return false;
#if LLVM_VERSION_MAJOR >= 19
    return g_str_equal(LLVMGetTargetExtTypeName(type), name);
#else
    char *text = LLVMPrintTypeToString(type);
    g_autofree char *start = g_strdup_printf("target(\"%s\"", name);
    bool has_name = g_str_has_prefix(text, start);
    LLVMDisposeMessage(text);
    return has_name;
#endif
}

bool ldc_ir_is_vector(LLVMValueRef value)
{
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind;
}

unsigned ldc_ir_lane_count(LLVMValueRef value)
{
    return ldc_ir_is_vector(value) ? LLVMGetVectorSize(LLVMTypeOf(value)) : 1;
}

LLVMTypeRef ldc_ir_lane_type(LLVMValueRef value)
{
    return ldc_ir_is_vector(value) ? LLVMGetElementType(LLVMTypeOf(value)) : LLVMTypeOf(value);
}

bool ldc_ir_is_reference(LLVMValueRef value)
{
    LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(value));
    return kind == LLVMPointerTypeKind || kind == LLVMTargetExtTypeKind;
}

bool ldc_ir_is_null(LLVMValueRef value)
{
    return LLVMIsNull(ldc_ir_strip_casts(value));
}

unsigned ldc_ir_precision(LLVMTypeRef type)
{
    static const unsigned precisions[] = {
        [LLVMHalfTypeKind] = 16, [LLVMFloatTypeKind] = 32, [LLVMDoubleTypeKind] = 64};
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    return kind < G_N_ELEMENTS(precisions) ? precisions[kind] : 0;
}

unsigned ldc_ir_node_width(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? MIN(LLVMGetIntTypeWidth(type), 64) : 64;
}

LLVMValueRef ldc_ir_lane_source(LLVMValueRef vector, unsigned *lane)
{
    while (ldc_ir_is_vector(vector)) {
        if (LLVMIsAShuffleVectorInst(vector)) {
            int chosen = LLVMGetMaskValue(vector, *lane);
            if (chosen < 0)
                return NULL;
            unsigned count = ldc_ir_lane_count(LLVMGetOperand(vector, 0));
            vector = LLVMGetOperand(vector, (unsigned)chosen / count);
            *lane = (unsigned)chosen % count;
        } else if (LLVMIsAInsertElementInst(vector) &&
                   LLVMIsAConstantInt(LLVMGetOperand(vector, 2))) {
            bool inserted = LLVMConstIntGetZExtValue(LLVMGetOperand(vector, 2)) == *lane;
            vector = LLVMGetOperand(vector, inserted);
        } else if (LLVMIsAConstant(vector) && LLVMGetAggregateElement(vector, *lane)) {
            vector = LLVMGetAggregateElement(vector, *lane);
        } else {
            return vector;
        }
    }
    *lane = 0;
    return LLVMIsUndef(vector) ? NULL : vector;
}

LdcCallee ldc_ir_callee(LLVMValueRef call)
{
    LdcCallee callee = {.signature = ""};
    LLVMValueRef function = LLVMGetCalledValue(call);
    if (!LLVMIsAFunction(function) || !LLVMIsDeclaration(function))
        return callee;
    size_t length;
    const char *name = LLVMGetValueName2(function, &length);
    if (g_str_has_prefix(name, "_Z")) {
        char *start;
        length = strtoul(name + 2, &start, 10);
        length = MIN(length, strlen(start));
        name = start;
        callee.signature = name + length;
    }
    memcpy(callee.name, name, MIN(length, sizeof callee.name - 1));
    return callee;
}

static const char *skip_vector(const char *type, unsigned *lanes)
{
    *lanes = 1;
    if (!g_str_has_prefix(type, "Dv"))
        return type;
    char *end;
    *lanes = (unsigned)strtoul(type + 2, &end, 10);
    return end + (*end == '_');
}

bool ldc_callee_takes_signed(const LdcCallee *callee)
{
    unsigned lanes;
    char code = *skip_vector(callee->signature, &lanes);
    return code && strchr("casil", code);
}

unsigned ldc_callee_pointee_size(const LdcCallee *callee)
{
    static const struct {
        const char *codes;
        unsigned size;
    } scalars[] = {{"cah", 1}, {"stD", 2}, {"ijf", 4}, {"lmd", 8}};

    const char *type = strchr(callee->signature, 'P');
    if (!type)
        return 0;
    // Qualifiers are V, K, or U with the length of a name.
    for (type++; *type == 'V' || *type == 'K' || *type == 'U';) {
        if (*type++ != 'U')
            continue;
        char *name;
        size_t length = strtoul(type, &name, 10);
        type = name + MIN(length, strlen(name));
    }
    unsigned lanes;
    char code = *skip_vector(type, &lanes);
    for (size_t i = 0; code && i < G_N_ELEMENTS(scalars); i++)
        if (strchr(scalars[i].codes, code))
            return scalars[i].size * (lanes == 3 ? 4 : lanes);
    return 0;
}

bool ldc_ir_is_choice_mask(LLVMValueRef value)
{
    if (ldc_ir_opcode(value) == LLVMXor)
        value = LLVMGetOperand(value, 0);
    return LLVMIsASExtInst(value) && LLVMIsACmpInst(LLVMGetOperand(value, 0));
}

unsigned ldc_ir_second_result_size(LLVMValueRef value)
{
    static const char *const of_floats[] = {"sincos", "fract", "modf", NULL};
    static const char *const of_integers[] = {"frexp", "remquo", "lgamma_r", NULL};
    unsigned count = LLVMIsACallInst(value) ? LLVMGetNumArgOperands(value) : 0;
    if (count < 2 || !ldc_ir_is_reference(LLVMGetOperand(value, count - 1)))
        return 0;
    LdcCallee callee = ldc_ir_callee(value);
    return !*callee.signature                        ? 0
           : g_strv_contains(of_floats, callee.name) ? ldc_ir_precision(ldc_ir_lane_type(value)) / 8
           : g_strv_contains(of_integers, callee.name) ? 4
                                                       : 0;
}

bool ldc_ir_is_lasting_variable(LLVMValueRef value)
{
    return LLVMIsAGlobalVariable(value) && !LLVMIsGlobalConstant(value) &&
           LLVMGetPointerAddressSpace(LLVMTypeOf(value)) == LDC_SPACE_GLOBAL;
}
