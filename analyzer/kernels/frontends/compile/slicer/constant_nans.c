// Says for which work-items a stored value holds a NaN that is a constant of the source.
#include "analyzer/kernels/frontends/compile/slicer/ir.h"
#include "analyzer/kernels/frontends/compile/slicer/slicer.h"
#include "analyzer/kernels/kernels.h"
#include "analyzer/kernels/limits.h"

static LdcNodeId of_operand(LdcSlicer *slicer, LLVMValueRef user, unsigned index)
{
    return ldc_slicer_holds_constant_nan(slicer, LLVMGetOperand(user, index));
}

// The entries of a small table are known, and any other memory may hold a NaN.
static LdcNodeId of_source(LdcSlicer *slicer, LLVMValueRef value)
{
    LdcNodes *nodes = &slicer->nodes;
    bool loads_floats = LLVMIsALoadInst(value) && ldc_ir_precision(ldc_ir_lane_type(value));
    LdcNodeId any = ldc_node_constant(nodes, 1, !loads_floats);
    for (unsigned lane = 0; loads_floats && lane < ldc_ir_lane_count(value); lane++) {
        LdcNodeId number = ldc_slicer_value(slicer, value, lane);
        any = ldc_node_binary(
            nodes, LDC_OP_OR, any,
            ldc_node_apply(nodes, LDC_OP_FLOAT_COMPARE, 1, LDC_UNORDERED, number, number));
    }
    return any;
}

// The operand at `condition` chooses the one at `if_true` or else the one at `if_false`.
static LdcNodeId of_choice(LdcSlicer *slicer, LLVMValueRef user, unsigned condition,
                           unsigned if_true, unsigned if_false)
{
    LdcNodeId holds = ldc_node_compare(&slicer->nodes, LDC_LESS | LDC_GREATER,
                                       ldc_slicer_operand(slicer, user, condition, 0), 0);
    LdcNodeId first = of_operand(slicer, user, if_true);
    return ldc_node_select(&slicer->nodes, holds, first, of_operand(slicer, user, if_false));
}

static bool is_call_of(LLVMValueRef value, const char *name, unsigned argument_count)
{
    return LLVMIsACallInst(value) && LLVMGetNumArgOperands(value) == argument_count &&
           g_str_equal(ldc_ir_callee(value).name, name);
}

static LdcNodeId of_instruction(LdcSlicer *slicer, LLVMValueRef value)
{
    LdcNodes *nodes = &slicer->nodes;
    if (LLVMIsAPHINode(value)) {
        int block = ldc_slicer_block_number(slicer, LLVMGetInstructionParent(value));
        LdcOpenPhi open = {value, 0, ldc_node_leaf(nodes, LDC_OP_PHI, 1, block), true};
        g_array_append_val(slicer->phis, open);
        return open.node;
    }
    if (LLVMIsASelectInst(value) && !ldc_ir_is_vector(LLVMGetOperand(value, 0)))
        return of_choice(slicer, value, 0, 1, 2);
    if (is_call_of(value, "select", 3) && !ldc_ir_is_vector(value))
        return of_choice(slicer, value, 2, 1, 0);
    // These two give the operand that is no NaN.
    bool needs_all = is_call_of(value, "fmin", 2) || is_call_of(value, "fmax", 2);
    unsigned count = needs_all ? 2 : (unsigned)LLVMGetNumOperands(value);
    LdcNodeId result = ldc_node_constant(nodes, 1, needs_all);
    for (unsigned i = 0; i < count; i++)
        result = ldc_node_binary(nodes, needs_all ? LDC_OP_AND : LDC_OP_OR, result,
                                 of_operand(slicer, value, i));
    return result;
}

// Whether the functions above tell exactly when the value is a NaN, and not only when it may be. A
// NaN need not pass through a call or a vector operation.
static bool is_exact(LLVMValueRef value)
{
    LLVMOpcode opcode = ldc_ir_opcode(value);
    if (!ldc_ir_precision(LLVMTypeOf(opcode == LLVMStore ? LLVMGetOperand(value, 0) : value)))
        return false;
    return !opcode || opcode == LLVMLoad || opcode == LLVMStore || opcode == LLVMPHI ||
           opcode == LLVMSelect || opcode == LLVMFAdd || opcode == LLVMFSub || opcode == LLVMFMul ||
           opcode == LLVMFDiv || opcode == LLVMFPExt || opcode == LLVMFPTrunc ||
           is_call_of(value, "select", 3) || is_call_of(value, "nan", 1);
}

LdcNodeId ldc_slicer_holds_constant_nan(LdcSlicer *slicer, LLVMValueRef value)
{
    void *is_source;
    if (!g_hash_table_lookup_extended(slicer->constant_nans, value, NULL, &is_source))
        return ldc_node_constant(&slicer->nodes, 1, false);
    LdcNodeId node = GPOINTER_TO_INT(g_hash_table_lookup(slicer->nan_nodes, value)) - 1;
    if (node != LDC_NO_NODE)
        return node;
    node = ++slicer->depth > LDC_LIMIT_EXPRESSION_DEPTH ? ldc_node_opaque(&slicer->nodes, 1)
           : is_source                                  ? of_source(slicer, value)
                                                        : of_instruction(slicer, value);
    slicer->depth--;
    if (!is_exact(value))
        node =
            ldc_node_binary(&slicer->nodes, LDC_OP_AND, node, ldc_node_opaque(&slicer->nodes, 1));
    g_hash_table_insert(slicer->nan_nodes, value, GINT_TO_POINTER(node + 1));
    return node;
}

void ldc_slicer_add_constant_stores(LdcSlicer *slicer)
{
    for (unsigned i = 0; i < slicer->accessed->len; i++) {
        const LdcAccessedObject *accessed = &g_array_index(slicer->accessed, LdcAccessedObject, i);
        if (accessed->row < 0 ||
            !(ldc_slicer_row(slicer, accessed->row)[LDC_COLUMN_TRAITS] & LDC_STORE_CONSTANT_NAN))
            continue;
        int64_t row[LDC_ACCESS_COLUMNS];
        memcpy(row, ldc_slicer_row(slicer, accessed->row), sizeof row);
        row[LDC_COLUMN_FLAGS] |= LDC_ACCESS_OF_CONSTANT;
        row[LDC_COLUMN_GUARD] =
            ldc_node_binary(&slicer->nodes, LDC_OP_AND, (LdcNodeId)row[LDC_COLUMN_GUARD],
                            ldc_slicer_holds_constant_nan(slicer, accessed->instruction));
        g_array_append_vals(slicer->accesses, row, LDC_ACCESS_COLUMNS);
    }
}
