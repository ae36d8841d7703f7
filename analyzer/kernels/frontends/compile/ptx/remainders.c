// Finds the remainders that nvcc writes as `x - x / d * d`, whose range cannot be told from its
// parts.
#include "analyzer/kernels/frontends/compile/ptx/translator.h"

enum { MOST_STEPS = 32 };

// The builder folds constants. NULL unless `value` is plain arithmetic on `x` alone.
static LLVMValueRef evaluate(LLVMBuilderRef builder, LLVMValueRef value, LLVMValueRef x,
                             uint64_t given, int *steps)
{
    if (value == x)
        return LLVMConstInt(LLVMTypeOf(x), (uint32_t)given, false);
    if (LLVMIsAConstantInt(value))
        return value;
    LLVMOpcode opcode = ldc_ir_opcode(value);
    bool casts = opcode == LLVMTrunc || opcode == LLVMZExt || opcode == LLVMSExt;
    if (--*steps < 0 || (!casts && opcode != LLVMAdd && opcode != LLVMSub && opcode != LLVMMul &&
                         opcode != LLVMLShr && opcode != LLVMAShr))
        return NULL;
    LLVMValueRef left = evaluate(builder, LLVMGetOperand(value, 0), x, given, steps);
    if (left && casts)
        return LLVMBuildCast(builder, opcode, left, LLVMTypeOf(value), "");
    LLVMValueRef right = left ? evaluate(builder, LLVMGetOperand(value, 1), x, given, steps) : NULL;
    return right ? LLVMBuildBinOp(builder, opcode, left, right, "") : NULL;
}

// Whether `quotient` is x divided by a constant, which nvcc writes as a multiplication and shifts.
// Their error grows with x, so it is enough to test them around the first and last multiples.
static bool divides(LLVMBuilderRef builder, LLVMValueRef quotient, LLVMValueRef x, int64_t divisor,
                    bool is_signed)
{
    int64_t most = is_signed ? INT32_MAX : UINT32_MAX, last = most / divisor * divisor;
    const int64_t points[] = {0, divisor - 1, divisor, last - 1, last, most};
    for (size_t i = 0; i < G_N_ELEMENTS(points) << is_signed; i++) {
        int64_t given = i < G_N_ELEMENTS(points) ? points[i] : -points[i - G_N_ELEMENTS(points)];
        LLVMValueRef found = evaluate(builder, quotient, x, (uint64_t)given, &(int){MOST_STEPS});
        if (!LLVMIsAConstantInt(found) ||
            LLVMConstIntGetZExtValue(found) != (uint32_t)(given / divisor))
            return false;
    }
    return true;
}

// Returns what equals `x - quotient * divisor`, or NULL.
static LLVMValueRef as_remainder(LLVMBuilderRef builder, LLVMValueRef x, LLVMValueRef quotient,
                                 LLVMValueRef divisor)
{
    LLVMOpcode opcode = ldc_ir_opcode(quotient);
    if ((opcode == LLVMSDiv || opcode == LLVMUDiv) && LLVMGetOperand(quotient, 0) == x &&
        LLVMGetOperand(quotient, 1) == divisor)
        return LLVMBuildBinOp(builder, opcode == LLVMSDiv ? LLVMSRem : LLVMURem, x, divisor, "");
    if (!LLVMIsAConstantInt(divisor) || ldc_ir_node_width(LLVMTypeOf(x)) != 32 ||
        LLVMConstIntGetSExtValue(divisor) < 2)
        return NULL;
    for (int is_signed = 0; is_signed < 2; is_signed++)
        if (divides(builder, quotient, x, LLVMConstIntGetSExtValue(divisor), is_signed))
            return LLVMBuildBinOp(builder, is_signed ? LLVMSRem : LLVMURem, x, divisor, "");
    return NULL;
}

void ldc_ptx_find_remainders(LdcPtx *ptx)
{
    g_autoptr(GPtrArray) instructions = ldc_ptx_list_instructions(ptx);
    for (unsigned i = 0; i < instructions->len; i++) {
        LLVMValueRef whole = instructions->pdata[i], remainder = NULL;
        bool subtracts = ldc_ir_opcode(whole) == LLVMSub;
        if (!subtracts && ldc_ir_opcode(whole) != LLVMAdd)
            continue;
        LLVMValueRef product = LLVMGetOperand(whole, subtracts),
                     x = LLVMGetOperand(whole, !subtracts);
        LLVMPositionBuilderBefore(ptx->builder, whole);
        for (unsigned side = 0; ldc_ir_opcode(product) == LLVMMul && side < 2 && !remainder;
             side++) {
            LLVMValueRef divisor = LLVMGetOperand(product, side);
            if (subtracts || LLVMIsAConstantInt(divisor))
                remainder = as_remainder(ptx->builder, x, LLVMGetOperand(product, !side),
                                         subtracts ? divisor : LLVMConstNeg(divisor));
        }
        if (remainder)
            LLVMReplaceAllUsesWith(whole, remainder);
    }
}
