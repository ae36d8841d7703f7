// Follows pointers back to what they point into, and translates their arithmetic.
#include "analyzer/kernels/frontends/compile/slicer/ir.h"
#include "analyzer/kernels/frontends/compile/slicer/slicer.h"

static bool is_cast(LLVMOpcode opcode)
{
    return opcode == LLVMAddrSpaceCast || opcode == LLVMBitCast;
}

const GPtrArray *ldc_slicer_origins(LdcSlicer *slicer, LLVMValueRef pointer)
{
    while (is_cast(ldc_ir_opcode(pointer)) || ldc_ir_opcode(pointer) == LLVMGetElementPtr)
        pointer = LLVMGetOperand(pointer, 0);
    GPtrArray *origins = g_hash_table_lookup(slicer->origins, pointer);
    if (origins)
        return origins;
    origins = g_ptr_array_new();
    g_hash_table_insert(slicer->origins, pointer, origins);

    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    g_ptr_array_add(open, pointer);
    while (open->len > 0) {
        LLVMValueRef value = g_ptr_array_steal_index(open, open->len - 1);
        if (!g_hash_table_add(seen, value))
            continue;
        LLVMOpcode opcode = ldc_ir_opcode(value);
        if (is_cast(opcode) || opcode == LLVMGetElementPtr)
            g_ptr_array_add(open, LLVMGetOperand(value, 0));
        else if (opcode == LLVMPHI || opcode == LLVMSelect)
            for (int i = opcode == LLVMSelect; i < LLVMGetNumOperands(value); i++)
                g_ptr_array_add(open, LLVMGetOperand(value, (unsigned)i));
        else
            g_ptr_array_add(origins, value);
    }
    return origins;
}

bool ldc_slicer_is_private(LdcSlicer *slicer, LLVMValueRef pointer)
{
    const GPtrArray *origins = ldc_slicer_origins(slicer, pointer);
    for (unsigned i = 0; i < origins->len; i++)
        if (LLVMIsAAllocaInst(origins->pdata[i]))
            return true;
    return false;
}

int ldc_slicer_parameter_index(const LdcSlicer *slicer, LLVMValueRef value)
{
    if (!LLVMIsAArgument(value))
        return -1;
    unsigned index = 0;
    while (LLVMGetParam(slicer->kernel, index) != value)
        index++;
    return (int)index;
}

int ldc_slicer_memory_parameter(const LdcSlicer *slicer, LLVMValueRef origin)
{
    int index = ldc_slicer_parameter_index(slicer, origin);
    if (index < 0 || ldc_ir_struct_parameter(slicer->kernel, (unsigned)index))
        return -1;
    LLVMTypeRef type = LLVMTypeOf(origin);
    return LLVMGetTypeKind(type) == LLVMPointerTypeKind ||
                   ldc_ir_is_handle_type(type, "spirv.Image")
               ? index
               : -1;
}

static LdcNodeId element_offset(LdcSlicer *slicer, LLVMValueRef element)
{
    LdcNodes *nodes = &slicer->nodes;
    LLVMTypeRef type = LLVMGetGEPSourceElementType(element);
    LdcNodeId offset = ldc_node_constant(nodes, 64, 0);
    for (unsigned i = 1; i < (unsigned)LLVMGetNumOperands(element); i++) {
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            unsigned field = (unsigned)LLVMConstIntGetZExtValue(LLVMGetOperand(element, i));
            offset =
                ldc_node_with_constant(nodes, LDC_OP_ADD, offset,
                                       (int64_t)LLVMOffsetOfElement(slicer->layout, type, field));
            type = LLVMStructGetTypeAtIndex(type, field);
            continue;
        }
        if (i > 1)
            type = LLVMGetElementType(type);
        LdcNodeId index =
            ldc_node_resize(nodes, ldc_slicer_operand(slicer, element, i, 0), 64, true);
        LdcNodeId bytes = ldc_node_with_constant(nodes, LDC_OP_MULTIPLY, index,
                                                 (int64_t)LLVMABISizeOfType(slicer->layout, type));
        offset = ldc_node_binary(nodes, LDC_OP_ADD, offset, bytes);
    }
    return ldc_node_binary(nodes, LDC_OP_ADD,
                           ldc_slicer_operand(slicer, element, 0, LDC_LANE_OFFSET), offset);
}

LdcNodeId ldc_slicer_pointer(LdcSlicer *slicer, LLVMValueRef pointer, unsigned lane)
{
    LdcNodes *nodes = &slicer->nodes;
    LLVMOpcode opcode = ldc_ir_opcode(pointer);
    if (opcode == LLVMGetElementPtr && lane == LDC_LANE_OFFSET)
        return element_offset(slicer, pointer);
    if (opcode == LLVMGetElementPtr || is_cast(opcode))
        return ldc_slicer_value(slicer, LLVMGetOperand(pointer, 0), lane);

    int parameter = ldc_slicer_memory_parameter(slicer, pointer);
    if (lane == LDC_LANE_PARAMETER)
        return ldc_node_constant(nodes, 64, parameter);
    bool known = LLVMIsAArgument(pointer) || LLVMIsAAllocaInst(pointer) ||
                 LLVMIsAGlobalVariable(pointer) || LLVMIsNull(pointer);
    if (lane == LDC_LANE_OFFSET)
        return known ? ldc_node_constant(nodes, 64, 0) : ldc_node_opaque(nodes, 64);
    if (!known)
        return ldc_node_opaque(nodes, 1);
    bool is_pointer = LLVMGetTypeKind(LLVMTypeOf(pointer)) == LLVMPointerTypeKind;
    if (parameter >= 0 && is_pointer &&
        LLVMGetPointerAddressSpace(LLVMTypeOf(pointer)) != LDC_SPACE_LOCAL)
        return ldc_node_leaf(nodes, LDC_OP_IS_NULL, 1, parameter);
    return ldc_node_constant(nodes, 1, LLVMIsNull(pointer));
}

static bool share_origin(LdcSlicer *slicer, LLVMValueRef left, LLVMValueRef right)
{
    const GPtrArray *a = ldc_slicer_origins(slicer, left), *b = ldc_slicer_origins(slicer, right);
    return a->len == 1 && b->len == 1 && a->pdata[0] == b->pdata[0];
}

LdcNodeId ldc_slicer_compare_pointers(LdcSlicer *slicer, LLVMValueRef comparison,
                                      LdcRelation relation)
{
    LdcNodes *nodes = &slicer->nodes;
    LLVMValueRef left = LLVMGetOperand(comparison, 0), right = LLVMGetOperand(comparison, 1);
    if (share_origin(slicer, left, right)) {
        LdcNodeId offset = ldc_slicer_value(slicer, left, LDC_LANE_OFFSET);
        return ldc_node_apply(nodes, LDC_OP_SIGNED_COMPARE, 1, relation, offset,
                              ldc_slicer_value(slicer, right, LDC_LANE_OFFSET));
    }
    bool equality = relation == LDC_EQUAL || relation == (LDC_LESS | LDC_GREATER);
    if (!equality || (!ldc_ir_is_null(left) && !ldc_ir_is_null(right)))
        return ldc_node_opaque(nodes, 1);

    // What arithmetic on NULL gives is up to the driver's compiler.
    LLVMValueRef tested = ldc_ir_is_null(left) ? right : left;
    LdcNodeId unmoved =
        ldc_node_compare(nodes, LDC_EQUAL, ldc_slicer_value(slicer, tested, LDC_LANE_OFFSET), 0);
    LdcNodeId unsure = ldc_node_binary(nodes, LDC_OP_OR, unmoved, ldc_node_opaque(nodes, 1));
    LdcNodeId is_null =
        ldc_node_binary(nodes, LDC_OP_AND, ldc_slicer_value(slicer, tested, LDC_LANE_NULL), unsure);
    return relation == LDC_EQUAL ? is_null : ldc_node_with_constant(nodes, LDC_OP_XOR, is_null, 1);
}

LdcNodeId ldc_slicer_pointer_difference(LdcSlicer *slicer, LLVMValueRef subtraction)
{
    LLVMValueRef left = LLVMGetOperand(subtraction, 0), right = LLVMGetOperand(subtraction, 1);
    if (ldc_ir_opcode(left) != LLVMPtrToInt || ldc_ir_opcode(right) != LLVMPtrToInt ||
        !share_origin(slicer, LLVMGetOperand(left, 0), LLVMGetOperand(right, 0)))
        return LDC_NO_NODE;
    LdcNodeId end = ldc_slicer_operand(slicer, left, 0, LDC_LANE_OFFSET);
    LdcNodeId difference = ldc_node_binary(&slicer->nodes, LDC_OP_SUBTRACT, end,
                                           ldc_slicer_operand(slicer, right, 0, LDC_LANE_OFFSET));
    return ldc_node_resize(&slicer->nodes, difference, ldc_ir_node_width(LLVMTypeOf(subtraction)),
                           true);
}
