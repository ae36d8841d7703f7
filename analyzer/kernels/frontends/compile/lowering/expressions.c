// Lowers arithmetic, comparisons, casts, addresses and the moving of lanes.
#include "analyzer/kernels/frontends/compile/lowering/lowering.h"

#define OPERAND(index) ldc_lower_operand(lowering, value, index, lane)

static const struct {
    LLVMOpcode from;
    LdcBodyOpcode to;
    unsigned flags;
} binary_operators[] = {
    {LLVMAdd, LDC_BODY_ADD, 0},
    {LLVMSub, LDC_BODY_SUBTRACT, 0},
    {LLVMMul, LDC_BODY_MULTIPLY, 0},
    {LLVMUDiv, LDC_BODY_DIVIDE, 0},
    {LLVMSDiv, LDC_BODY_DIVIDE, LDC_BODY_SIGNED},
    {LLVMURem, LDC_BODY_REMAINDER, 0},
    {LLVMSRem, LDC_BODY_REMAINDER, LDC_BODY_SIGNED},
    {LLVMShl, LDC_BODY_SHIFT_LEFT, 0},
    {LLVMLShr, LDC_BODY_SHIFT_RIGHT, 0},
    {LLVMAShr, LDC_BODY_SHIFT_RIGHT, LDC_BODY_SIGNED},
    {LLVMAnd, LDC_BODY_AND, 0},
    {LLVMOr, LDC_BODY_OR, 0},
    {LLVMXor, LDC_BODY_XOR, 0},
    {LLVMFAdd, LDC_BODY_ADD, LDC_BODY_FLOAT},
    {LLVMFSub, LDC_BODY_SUBTRACT, LDC_BODY_FLOAT},
    {LLVMFMul, LDC_BODY_MULTIPLY, LDC_BODY_FLOAT},
    {LLVMFDiv, LDC_BODY_DIVIDE, LDC_BODY_FLOAT},
};

static LdcValueId lower_comparison(LdcLowering *lowering, LLVMValueRef value, unsigned lane)
{
    static const unsigned integer_relations[] = {
        LDC_BODY_EQUAL,   LDC_BODY_LESS | LDC_BODY_GREATER,
        LDC_BODY_GREATER, LDC_BODY_GREATER | LDC_BODY_EQUAL,
        LDC_BODY_LESS,    LDC_BODY_LESS | LDC_BODY_EQUAL};
    unsigned flags = LDC_BODY_FLOAT, relations;
    if (ldc_ir_opcode(value) == LLVMFCmp) {
        relations = LLVMGetFCmpPredicate(value); // LLVM numbers these by the same bits
    } else {
        LLVMIntPredicate predicate = LLVMGetICmpPredicate(value);
        flags = predicate >= LLVMIntSGT ? LDC_BODY_SIGNED : 0;
        relations =
            integer_relations[predicate - LLVMIntEQ - (flags ? LLVMIntSGT - LLVMIntUGT : 0)];
    }
    return LDC_EMIT_2(lowering, LDC_BODY_COMPARE,
                      ldc_lower_width(lowering, LLVMGetOperand(value, 0)), flags, relations,
                      OPERAND(0), OPERAND(1));
}

// Whether an address is only accessed, whole or in parts. Another may lie past its array for a
// time.
static bool is_only_accessed(LLVMValueRef address, unsigned depth)
{
    for (LLVMUseRef use = LLVMGetFirstUse(address); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAGetElementPtrInst(user)
                ? depth == 0 || !LLVMIsNull(LLVMGetOperand(user, 1)) ||
                      !is_only_accessed(user, depth - 1)
                : !LLVMIsALoadInst(user) &&
                      !(LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) != address))
            return false;
    }
    return true;
}

// Whether the address is of an element of an array in a struct that the kernel declares. In a
// buffer, such an array often stands for all that follows it.
static bool is_in_member_array(LLVMValueRef address)
{
    LLVMValueRef base = LLVMGetOperand(address, 0);
    if (LLVMGetNumOperands(address) != 3 || !LLVMIsNull(LLVMGetOperand(address, 1)) ||
        LLVMGetTypeKind(LLVMGetGEPSourceElementType(address)) != LLVMArrayTypeKind ||
        !LLVMIsAGetElementPtrInst(base) ||
        LLVMGetTypeKind(LLVMGetGEPSourceElementType(base)) != LLVMStructTypeKind)
        return false;
    while (LLVMIsAGetElementPtrInst(base))
        base = LLVMGetOperand(base, 0);
    return (LLVMIsAAllocaInst(base) || LLVMIsAGlobalVariable(base)) && is_only_accessed(address, 8);
}

static LdcValueId lower_index(LdcLowering *lowering, LLVMValueRef value, unsigned number,
                              unsigned lane)
{
    if (!is_in_member_array(value))
        return OPERAND(number);
    return LDC_EMIT_1(lowering, LDC_BODY_SUBSCRIPT,
                      ldc_lower_width(lowering, LLVMGetOperand(value, number)), 0,
                      LLVMGetArrayLength2(LLVMGetGEPSourceElementType(value)), OPERAND(number));
}

static LdcValueId lower_address(LdcLowering *lowering, LLVMValueRef value, unsigned lane)
{
    LdcValueId address = OPERAND(0);
    LLVMTypeRef type = LLVMGetGEPSourceElementType(value);
    uint64_t fixed = 0;
    for (unsigned i = 1; i < (unsigned)LLVMGetNumOperands(value); i++) {
        LLVMValueRef index = LLVMGetOperand(value, i);
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            unsigned field = (unsigned)LLVMConstIntGetZExtValue(index);
            fixed += LLVMOffsetOfElement(lowering->layout, type, field);
            type = LLVMStructGetTypeAtIndex(type, field);
            continue;
        }
        if (i > 1)
            type = LLVMGetElementType(type);
        uint64_t size = LLVMABISizeOfType(lowering->layout, type);
        if (LLVMIsAConstantInt(index))
            fixed += size * (uint64_t)LLVMConstIntGetSExtValue(index);
        else
            address = LDC_EMIT_2(lowering, LDC_BODY_INDEX, ldc_lower_width(lowering, index), 0,
                                 size, address, lower_index(lowering, value, i, lane));
    }
    return fixed ? LDC_EMIT_2(lowering, LDC_BODY_INDEX, 64, 0, 1, address,
                              ldc_lower_number(lowering, fixed))
                 : address;
}

// A bitcast may cut the bits into other lanes.
static LdcValueId lower_bits(LdcLowering *lowering, LLVMValueRef value, unsigned lane)
{
    LLVMValueRef source = LLVMGetOperand(value, 0);
    unsigned from = ldc_lower_width(lowering, source), to = ldc_lower_width(lowering, value);
    if (from == to)
        return OPERAND(0);
    if (!from || MAX(from, to) % MIN(from, to))
        return LDC_BODY_NO_OPERAND;
    if (from > to) {
        LdcValueId shifted = LDC_EMIT_2(lowering, LDC_BODY_SHIFT_RIGHT, from, 0, 0,
                                        ldc_lower_lane(lowering, source, lane * to / from),
                                        ldc_lower_number(lowering, lane * to % from));
        return LDC_EMIT_1(lowering, LDC_BODY_RESIZE, to, 0, from, shifted);
    }
    LdcValueId joined = ldc_lower_lane(lowering, source, lane * to / from);
    for (unsigned i = 1; i < to / from; i++) {
        LdcValueId part = LDC_EMIT_2(lowering, LDC_BODY_SHIFT_LEFT, to, 0, 0,
                                     ldc_lower_lane(lowering, source, lane * to / from + i),
                                     ldc_lower_number(lowering, (uint64_t)i * from));
        joined = LDC_EMIT_2(lowering, LDC_BODY_OR, to, 0, 0, joined, part);
    }
    return joined;
}

static LdcValueId lower_cast(LdcLowering *lowering, LLVMValueRef value, unsigned lane)
{
    LLVMOpcode opcode = ldc_ir_opcode(value);
    LLVMValueRef source = LLVMGetOperand(value, 0);
    unsigned from = ldc_lower_width(lowering, source), to = ldc_lower_width(lowering, value);
    unsigned flags = (opcode == LLVMSExt || opcode == LLVMFPToSI ? LDC_BODY_SIGNED : 0) |
                     (ldc_ir_precision(ldc_ir_lane_type(value)) ? LDC_BODY_FLOAT : 0);
    unsigned conversion = (opcode == LLVMSIToFP ? LDC_BODY_FROM_SIGNED : 0) |
                          (ldc_ir_precision(ldc_ir_lane_type(source)) ? LDC_BODY_FROM_FLOAT : 0);
    if (!from)
        return LDC_BODY_NO_OPERAND;
    if (conversion || flags & LDC_BODY_FLOAT)
        return LDC_EMIT_1(lowering, LDC_BODY_CONVERT, to, flags, conversion | from, OPERAND(0));
    return from == to ? OPERAND(0)
                      : LDC_EMIT_1(lowering, LDC_BODY_RESIZE, to, flags, from, OPERAND(0));
}

// `chosen` where the index is `lane`, and else `other`.
static LdcValueId choose_lane(LdcLowering *lowering, LLVMValueRef index, unsigned lane,
                              LdcValueId chosen, LdcValueId other)
{
    if (LLVMIsAConstantInt(index))
        return LLVMConstIntGetZExtValue(index) == lane ? chosen : other;
    LdcValueId is_lane =
        LDC_EMIT_2(lowering, LDC_BODY_COMPARE, ldc_lower_width(lowering, index), 0, LDC_BODY_EQUAL,
                   ldc_lower_lane(lowering, index, 0), ldc_lower_number(lowering, lane));
    return LDC_EMIT_3(lowering, LDC_BODY_SELECT, 64, 0, 0, is_lane, chosen, other);
}

static LdcValueId lower_lane_move(LdcLowering *lowering, LLVMValueRef value, unsigned lane)
{
    unsigned count = ldc_ir_lane_count(LLVMGetOperand(value, 0));
    if (ldc_ir_opcode(value) == LLVMInsertElement)
        return choose_lane(lowering, LLVMGetOperand(value, 2), lane, OPERAND(1), OPERAND(0));
    LdcValueId result = LDC_BODY_NO_OPERAND;
    if (ldc_ir_opcode(value) == LLVMExtractElement) {
        for (lane = 0; lane < MIN(count, LDC_MOST_LANES); lane++)
            result = choose_lane(lowering, LLVMGetOperand(value, 1), lane, OPERAND(0), result);
        return result;
    }
    int chosen = LLVMIsAInstruction(value) ? LLVMGetMaskValue(value, lane) : -1;
    return chosen < 0 ? result
                      : ldc_lower_operand(lowering, value, (unsigned)chosen / count,
                                          (unsigned)chosen % count);
}

LdcValueId ldc_lower_expression(LdcLowering *lowering, LLVMValueRef value, unsigned lane)
{
    LLVMOpcode opcode = ldc_ir_opcode(value);
    unsigned width = ldc_lower_width(lowering, value);
    for (size_t i = 0; i < G_N_ELEMENTS(binary_operators); i++) {
        if (binary_operators[i].from != opcode)
            continue;
        bool must_fit = (opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul) &&
                        !lowering->language->is_optimized && LLVMIsAInstruction(value) &&
                        LLVMGetNSW(value);
        return LDC_EMIT_2(lowering, binary_operators[i].to, width,
                          binary_operators[i].flags | (must_fit ? LDC_BODY_MUST_FIT : 0), 0,
                          OPERAND(0), OPERAND(1));
    }
    switch (opcode) {
    case LLVMFNeg:
        return LDC_EMIT_2(lowering, LDC_BODY_SUBTRACT, width, LDC_BODY_FLOAT, 0,
                          ldc_lower_number(lowering, UINT64_C(1) << (width - 1)), OPERAND(0));
    case LLVMICmp:
    case LLVMFCmp:
        return ldc_lower_width(lowering, LLVMGetOperand(value, 0))
                   ? lower_comparison(lowering, value, lane)
                   : LDC_BODY_NO_OPERAND;
    case LLVMSelect:
        return LDC_EMIT_3(lowering, LDC_BODY_SELECT, width, 0, 0, OPERAND(0), OPERAND(1),
                          OPERAND(2));
    case LLVMGetElementPtr:
        return lower_address(lowering, value, lane);
    case LLVMFreeze:
    case LLVMAddrSpaceCast:
        return OPERAND(0);
    case LLVMBitCast:
        return lower_bits(lowering, value, lane);
    case LLVMExtractElement:
    case LLVMInsertElement:
    case LLVMShuffleVector:
        return lower_lane_move(lowering, value, lane);
    default:
        return opcode >= LLVMTrunc && opcode <= LLVMIntToPtr ? lower_cast(lowering, value, lane)
                                                             : LDC_BODY_NO_OPERAND;
    }
}
