// Translates one lane of an LLVM value into nodes, on demand. A value that is never asked for stays
// out of the slice.
#include "analyzer/kernels/frontends/compile/slicer/ir.h"
#include "analyzer/kernels/frontends/compile/slicer/slicer.h"
#include "analyzer/kernels/limits.h"

typedef LdcNodeId Translator(LdcSlicer *slicer, LLVMValueRef value, unsigned lane,
                             LdcOperation operation);

static unsigned width_of(LLVMValueRef value, unsigned lane)
{
    if (ldc_ir_is_reference(value))
        return lane == LDC_LANE_NULL ? 1 : 64;
    return ldc_ir_node_width(ldc_ir_lane_type(value));
}

static unsigned precision_of(LLVMValueRef value)
{
    return ldc_ir_precision(ldc_ir_lane_type(value));
}

// Integers of more than 64 bits, aggregates and vectors of pointers are not followed.
static bool is_supported(LLVMValueRef value)
{
    LLVMTypeRef type = ldc_ir_lane_type(value);
    return ldc_ir_is_reference(value) || ldc_ir_precision(type) ||
           (LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) <= 64);
}

// A scalar operand of a vector operation stands for every lane.
LdcNodeId ldc_slicer_operand(LdcSlicer *slicer, LLVMValueRef user, unsigned index, unsigned lane)
{
    LLVMValueRef operand = LLVMGetOperand(user, index);
    return ldc_slicer_value(slicer, operand, lane < ldc_ir_lane_count(operand) ? lane : 0);
}

LdcNodeId ldc_slicer_unmodelled(LdcSlicer *slicer, LLVMValueRef user, unsigned lane)
{
    unsigned width = width_of(user, lane);
    unsigned count =
        LLVMIsACallInst(user) ? LLVMGetNumArgOperands(user) : (unsigned)LLVMGetNumOperands(user);
    // The chain starts with a unique constant, so that different functions of the same operands get
    // different nodes.
    LdcNodeId chain = ldc_node_constant(&slicer->nodes, 64, slicer->nodes.list->len);
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef operand = LLVMGetOperand(user, i);
        unsigned lanes = ldc_ir_is_reference(operand) ? 0 : ldc_ir_lane_count(operand);
        for (unsigned j = 0; j < lanes; j++)
            if (lanes == 1 || lanes != ldc_ir_lane_count(user) || j == lane)
                chain = ldc_node_apply(&slicer->nodes, LDC_OP_UNMODELLED, width, 0, chain,
                                       ldc_slicer_value(slicer, operand, j));
    }
    bool linked = ldc_node(&slicer->nodes, chain)->operation == LDC_OP_UNMODELLED;
    return linked ? chain : ldc_node_opaque(&slicer->nodes, width);
}

static LdcNodeId integer_binary(LdcSlicer *slicer, LLVMValueRef value, unsigned lane,
                                LdcOperation operation)
{
    LdcNodeId difference =
        operation == LDC_OP_SUBTRACT ? ldc_slicer_pointer_difference(slicer, value) : LDC_NO_NODE;
    if (difference != LDC_NO_NODE)
        return difference;
    LdcNodeId left = ldc_slicer_operand(slicer, value, 0, lane);
    return ldc_node_binary(&slicer->nodes, operation, left,
                           ldc_slicer_operand(slicer, value, 1, lane));
}

static LdcNodeId float_binary(LdcSlicer *slicer, LLVMValueRef value, unsigned lane,
                              LdcOperation operation)
{
    LdcNodeId left = ldc_slicer_operand(slicer, value, 0, lane);
    LdcNodeId right = ldc_slicer_operand(slicer, value, 1, lane);
    if (ldc_ir_opcode(value) == LLVMFSub)
        right = ldc_node_negate_float(&slicer->nodes, right);
    return ldc_node_apply(&slicer->nodes, operation, 64, precision_of(value), left, right);
}

static LdcNodeId conversion(LdcSlicer *slicer, LLVMValueRef value, unsigned lane,
                            LdcOperation operation)
{
    LdcNodeId operand = ldc_slicer_operand(slicer, value, 0, lane);
    LLVMOpcode opcode = ldc_ir_opcode(value);
    unsigned width = width_of(value, lane), precision = precision_of(value);
    if (opcode == LLVMFPExt)
        return operand;
    if (opcode == LLVMFNeg)
        return ldc_node_negate_float(&slicer->nodes, operand);
    if (!precision && operation != LDC_OP_FLOAT_TO_INTEGER)
        return ldc_node_resize(&slicer->nodes, operand, width, operation == LDC_OP_SIGN_EXTEND);
    return ldc_node_apply(&slicer->nodes, operation, width,
                          precision ? precision : opcode == LLVMFPToSI, operand, LDC_NO_NODE);
}

static LdcNodeId comparison(LdcSlicer *slicer, LLVMValueRef value, unsigned lane,
                            LdcOperation operation)
{
    static const LdcRelation integer_relations[] = {
        [LLVMIntEQ] = LDC_EQUAL,    [LLVMIntNE] = LDC_LESS | LDC_GREATER,
        [LLVMIntUGT] = LDC_GREATER, [LLVMIntUGE] = LDC_GREATER | LDC_EQUAL,
        [LLVMIntULT] = LDC_LESS,    [LLVMIntULE] = LDC_LESS | LDC_EQUAL,
        [LLVMIntSGT] = LDC_GREATER, [LLVMIntSGE] = LDC_GREATER | LDC_EQUAL,
        [LLVMIntSLT] = LDC_LESS,    [LLVMIntSLE] = LDC_LESS | LDC_EQUAL,
    };
    LdcRelation relation;
    if (operation == LDC_OP_FLOAT_COMPARE) {
        relation = (LdcRelation)LLVMGetFCmpPredicate(value); // LLVM uses the same bits
    } else {
        LLVMIntPredicate predicate = LLVMGetICmpPredicate(value);
        relation = integer_relations[predicate];
        if (predicate >= LLVMIntUGT && predicate <= LLVMIntULE)
            operation = LDC_OP_UNSIGNED_COMPARE;
    }
    if (ldc_ir_is_reference(LLVMGetOperand(value, 0)))
        return ldc_slicer_compare_pointers(slicer, value, relation);
    LdcNodeId left = ldc_slicer_operand(slicer, value, 0, lane);
    return ldc_node_apply(&slicer->nodes, operation, 1, relation, left,
                          ldc_slicer_operand(slicer, value, 1, lane));
}

static LdcNodeId selection(LdcSlicer *slicer, LLVMValueRef value, unsigned lane,
                           LdcOperation operation)
{
    (void)operation;
    LdcNodeId condition = ldc_slicer_operand(slicer, value, 0, lane);
    LdcNodeId if_true = ldc_slicer_value(slicer, LLVMGetOperand(value, 1), lane);
    return ldc_node_select(&slicer->nodes, condition, if_true,
                           ldc_slicer_value(slicer, LLVMGetOperand(value, 2), lane));
}

// Its inputs are translated later, which breaks the cycles.
static LdcNodeId phi(LdcSlicer *slicer, LLVMValueRef value, unsigned lane, LdcOperation operation)
{
    int block = ldc_slicer_block_number(slicer, LLVMGetInstructionParent(value));
    LdcOpenPhi open = {
        value, lane, ldc_node_leaf(&slicer->nodes, operation, width_of(value, lane), block), false};
    g_array_append_val(slicer->phis, open);
    return open.node;
}

static LdcNodeId extraction(LdcSlicer *slicer, LLVMValueRef value, unsigned lane,
                            LdcOperation operation)
{
    (void)operation;
    LLVMValueRef vector = LLVMGetOperand(value, 0);
    unsigned count = ldc_ir_lane_count(vector);
    LdcNodeId index = ldc_slicer_operand(slicer, value, 1, 0);
    const LdcNode *known = ldc_node(&slicer->nodes, index);
    if (known->operation == LDC_OP_CONSTANT && (uint64_t)known->immediate < count)
        return ldc_slicer_value(slicer, vector, (unsigned)known->immediate);
    LdcNodeId result = ldc_node_opaque(&slicer->nodes, width_of(value, lane));
    for (unsigned i = 0; i < count; i++) {
        LdcNodeId chosen = ldc_node_compare(&slicer->nodes, LDC_EQUAL, index, i);
        result =
            ldc_node_select(&slicer->nodes, chosen, ldc_slicer_value(slicer, vector, i), result);
    }
    return result;
}

static LdcNodeId insertion(LdcSlicer *slicer, LLVMValueRef value, unsigned lane,
                           LdcOperation operation)
{
    (void)operation;
    LdcNodeId chosen =
        ldc_node_compare(&slicer->nodes, LDC_EQUAL, ldc_slicer_operand(slicer, value, 2, 0), lane);
    LdcNodeId inserted = ldc_slicer_operand(slicer, value, 1, 0);
    return ldc_node_select(&slicer->nodes, chosen, inserted,
                           ldc_slicer_operand(slicer, value, 0, lane));
}

static unsigned lane_bits(LLVMValueRef value)
{
    return precision_of(value) ? precision_of(value) : width_of(value, 0);
}

static LdcNodeId bits_of(LdcSlicer *slicer, LLVMValueRef value, unsigned lane)
{
    LdcNodeId id = ldc_slicer_value(slicer, value, lane);
    const LdcNode *node = ldc_node(&slicer->nodes, id);
    if (!precision_of(value))
        return id;
    if (node->operation == LDC_OP_FLOAT_FROM_BITS && node->immediate == precision_of(value))
        return node->operands[0];
    return ldc_node_apply(&slicer->nodes, LDC_OP_UNMODELLED, precision_of(value), 0, id, id);
}

static LdcNodeId reinterpretation(LdcSlicer *slicer, LLVMValueRef value, unsigned lane,
                                  LdcOperation operation)
{
    LdcNodes *nodes = &slicer->nodes;
    LLVMValueRef source = LLVMGetOperand(value, 0);
    unsigned from = lane_bits(source), to = lane_bits(value);
    LdcNodeId result = LDC_NO_NODE;
    for (unsigned done = 0, size; done < to; done += size) {
        unsigned position = lane * to + done, skipped = position % from;
        size = MIN(from - skipped, to - done);
        LdcNodeId part = bits_of(slicer, source, position / from);
        if (skipped)
            part = ldc_node_with_constant(nodes, LDC_OP_UNSIGNED_SHIFT_RIGHT, part, skipped);
        part = ldc_node_resize(nodes, ldc_node_resize(nodes, part, size, false), to, false);
        if (done)
            part = ldc_node_with_constant(nodes, LDC_OP_SHIFT_LEFT, part, done);
        result = done ? ldc_node_binary(nodes, LDC_OP_OR, result, part) : part;
    }
    return precision_of(value) ? ldc_node_apply(nodes, operation, 64, to, result, LDC_NO_NODE)
                               : result;
}

static const struct {
    Translator *translate;
    LdcOperation operation;
} translators[] = {
    [LLVMAdd] = {integer_binary, LDC_OP_ADD},
    [LLVMSub] = {integer_binary, LDC_OP_SUBTRACT},
    [LLVMMul] = {integer_binary, LDC_OP_MULTIPLY},
    [LLVMSDiv] = {integer_binary, LDC_OP_SIGNED_DIVIDE},
    [LLVMUDiv] = {integer_binary, LDC_OP_UNSIGNED_DIVIDE},
    [LLVMSRem] = {integer_binary, LDC_OP_SIGNED_REMAINDER},
    [LLVMURem] = {integer_binary, LDC_OP_UNSIGNED_REMAINDER},
    [LLVMAnd] = {integer_binary, LDC_OP_AND},
    [LLVMOr] = {integer_binary, LDC_OP_OR},
    [LLVMXor] = {integer_binary, LDC_OP_XOR},
    [LLVMShl] = {integer_binary, LDC_OP_SHIFT_LEFT},
    [LLVMAShr] = {integer_binary, LDC_OP_SIGNED_SHIFT_RIGHT},
    [LLVMLShr] = {integer_binary, LDC_OP_UNSIGNED_SHIFT_RIGHT},
    [LLVMFAdd] = {float_binary, LDC_OP_FLOAT_ADD},
    [LLVMFSub] = {float_binary, LDC_OP_FLOAT_ADD},
    [LLVMFMul] = {float_binary, LDC_OP_FLOAT_MULTIPLY},
    [LLVMFDiv] = {float_binary, LDC_OP_FLOAT_DIVIDE},
    [LLVMFNeg] = {.translate = conversion},
    [LLVMFPExt] = {.translate = conversion},
    [LLVMTrunc] = {conversion, LDC_OP_TRUNCATE},
    [LLVMSExt] = {conversion, LDC_OP_SIGN_EXTEND},
    [LLVMZExt] = {conversion, LDC_OP_ZERO_EXTEND},
    [LLVMFPTrunc] = {conversion, LDC_OP_FLOAT_NARROW},
    [LLVMSIToFP] = {conversion, LDC_OP_FLOAT_FROM_SIGNED},
    [LLVMUIToFP] = {conversion, LDC_OP_FLOAT_FROM_UNSIGNED},
    [LLVMFPToSI] = {conversion, LDC_OP_FLOAT_TO_INTEGER},
    [LLVMFPToUI] = {conversion, LDC_OP_FLOAT_TO_INTEGER},
    [LLVMICmp] = {comparison, LDC_OP_SIGNED_COMPARE},
    [LLVMFCmp] = {comparison, LDC_OP_FLOAT_COMPARE},
    [LLVMSelect] = {.translate = selection},
    [LLVMPHI] = {phi, LDC_OP_PHI},
    [LLVMExtractElement] = {.translate = extraction},
    [LLVMInsertElement] = {.translate = insertion},
    [LLVMBitCast] = {reinterpretation, LDC_OP_FLOAT_FROM_BITS},
};

static bool has_supported_operands(LLVMValueRef value)
{
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (!is_supported(LLVMGetOperand(value, (unsigned)i)))
            return false;
    return true;
}

static LdcNodeId translate(LdcSlicer *slicer, LLVMValueRef value, unsigned lane)
{
    LdcNodes *nodes = &slicer->nodes;
    unsigned width = width_of(value, lane);
    LLVMOpcode opcode = ldc_ir_opcode(value);
    if (!is_supported(value) || (opcode && !has_supported_operands(value)))
        return ldc_node_opaque(nodes, width);
    if (ldc_ir_is_reference(value)) {
        if (opcode != LLVMPHI && opcode != LLVMSelect)
            return ldc_slicer_pointer(slicer, value, lane);
    } else {
        unsigned source_lane = lane;
        LLVMValueRef source = ldc_ir_lane_source(value, &source_lane);
        if (source != value)
            return source ? ldc_slicer_value(slicer, source, source_lane)
                          : ldc_node_opaque(nodes, width);
    }

    if (LLVMIsAConstantInt(value))
        return ldc_node_constant(nodes, width, LLVMConstIntGetSExtValue(value));
    if (LLVMIsAConstantFP(value))
        return ldc_node_constant(nodes, width,
                                 ldc_float_key(LLVMConstRealGetDouble(value, &(LLVMBool){0})));
    if (LLVMIsAArgument(value))
        return ldc_slicer_argument(slicer, ldc_slicer_parameter_index(slicer, value),
                                   ldc_ir_lane_type(value), lane * lane_bits(value) / 8);
    if (opcode == LLVMLoad)
        return ldc_slicer_load(slicer, value, lane);
    if (opcode == LLVMCall)
        return ldc_slicer_call(slicer, value, lane);
    if (opcode < G_N_ELEMENTS(translators) && translators[opcode].translate)
        return translators[opcode].translate(slicer, value, lane, translators[opcode].operation);
    return opcode == LLVMFRem ? ldc_slicer_unmodelled(slicer, value, lane)
                              : ldc_node_opaque(nodes, width);
}

LdcNodeId ldc_slicer_value(LdcSlicer *slicer, LLVMValueRef value, unsigned lane)
{
    LdcNodeId *lanes = g_hash_table_lookup(slicer->translations, value);
    if (!lanes) {
        unsigned count = MAX(ldc_ir_lane_count(value), LDC_LANE_NULL + 1);
        lanes = g_new(LdcNodeId, count);
        for (unsigned i = 0; i < count; i++)
            lanes[i] = LDC_NO_NODE;
        g_hash_table_insert(slicer->translations, value, lanes);
    }
    if (lanes[lane] == LDC_NO_NODE) {
        bool room = ++slicer->depth <= LDC_LIMIT_EXPRESSION_DEPTH &&
                    slicer->nodes.list->len <= LDC_LIMIT_NODES;
        lanes[lane] = room ? translate(slicer, value, lane)
                           : ldc_node_opaque(&slicer->nodes, width_of(value, lane));
        slicer->depth--;
    }
    return lanes[lane];
}
