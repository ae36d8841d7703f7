// Says what a load gives: part of an argument, an entry of a constant table, or unknown contents.
#include "analyzer/kernels/frontends/compile/slicer/ir.h"
#include "analyzer/kernels/frontends/compile/slicer/slicer.h"

// A table of up to this many entries becomes a chain of selections.
enum { TABLE_ENTRIES = 64 };

// How many instructions before a load are searched for an equal one.
enum { LOOK_BACK = 256 };

LdcNodeId ldc_slicer_argument(LdcSlicer *slicer, int parameter, LLVMTypeRef type, uint64_t offset)
{
    unsigned precision = ldc_ir_precision(type);
    unsigned width = precision ? precision : ldc_ir_node_width(type);
    if (width % 8 != 0 || offset > UINT32_MAX)
        return ldc_node_opaque(&slicer->nodes, ldc_ir_node_width(type));
    LdcNodeId bits = ldc_node_leaf(&slicer->nodes, LDC_OP_ARGUMENT, width,
                                   parameter + LDC_ARGUMENT_OFFSET_UNIT * (int64_t)offset);
    return precision ? ldc_node_apply(&slicer->nodes, LDC_OP_FLOAT_FROM_BITS, 64, precision, bits,
                                      LDC_NO_NODE)
                     : bits;
}

static bool is_local(LLVMValueRef origin)
{
    return LLVMGetTypeKind(LLVMTypeOf(origin)) == LLVMPointerTypeKind &&
           LLVMGetPointerAddressSpace(LLVMTypeOf(origin)) == LDC_SPACE_LOCAL;
}

static bool is_buffer(const LdcSlicer *slicer, LLVMValueRef origin)
{
    return !is_local(origin) && ldc_slicer_memory_parameter(slicer, origin) >= 0;
}

static bool points_to_data(LdcSlicer *slicer, LLVMValueRef pointer)
{
    const GPtrArray *origins = ldc_slicer_origins(slicer, pointer);
    for (unsigned i = 0; i < origins->len; i++) {
        LLVMValueRef origin = origins->pdata[i];
        if (!is_buffer(slicer, origin) && !LLVMIsNull(origin) &&
            !g_hash_table_contains(slicer->data, origin))
            return false;
    }
    return true;
}

static void spread_data(LdcSlicer *slicer, LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    unsigned count = (unsigned)LLVMGetNumOperands(instruction);
    bool reads = opcode == LLVMLoad || opcode == LLVMCall, uses_data = false;
    for (unsigned i = 0; i < count && !uses_data; i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, i);
        uses_data = ldc_ir_is_reference(operand)
                        ? reads && !LLVMIsNull(operand) && points_to_data(slicer, operand)
                        : g_hash_table_contains(slicer->data, operand);
    }
    if (!uses_data)
        return;
    if (!ldc_ir_is_reference(instruction))
        g_hash_table_add(slicer->data, instruction);
    for (unsigned i = 0; i < count && (opcode == LLVMStore || opcode == LLVMCall); i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, i);
        const GPtrArray *origins =
            ldc_ir_is_reference(operand) ? ldc_slicer_origins(slicer, operand) : NULL;
        for (unsigned j = 0; origins && j < origins->len; j++)
            if (is_local(origins->pdata[j]))
                g_hash_table_add(slicer->data, origins->pdata[j]);
    }
}

// Finds the local memory that holds buffer contents. Other local memory may only hold copies of
// scalars, and a branch on it is then not decided by a buffer.
static void find_local_data(LdcSlicer *slicer)
{
    unsigned known;
    do {
        known = g_hash_table_size(slicer->data);
        for (unsigned i = 0; i < slicer->blocks->len; i++)
            for (LLVMValueRef instruction = LLVMGetFirstInstruction(slicer->blocks->pdata[i]);
                 instruction; instruction = LLVMGetNextInstruction(instruction))
                spread_data(slicer, instruction);
    } while (g_hash_table_size(slicer->data) > known);
}

LdcNodeId ldc_slicer_memory_contents(LdcSlicer *slicer, LLVMValueRef pointer, unsigned width)
{
    if (!slicer->data) {
        slicer->data = g_hash_table_new(NULL, NULL);
        find_local_data(slicer);
    }
    return ldc_node_leaf(&slicer->nodes,
                         points_to_data(slicer, pointer) ? LDC_OP_DATA : LDC_OP_OPAQUE, width, 0);
}

// Finds the scalar of `type` at `offset` in a constant.
static LLVMValueRef constant_at(const LdcSlicer *slicer, LLVMValueRef constant, uint64_t offset,
                                LLVMTypeRef type)
{
    while (constant && LLVMTypeOf(constant) != type) {
        LLVMTypeRef outer = LLVMTypeOf(constant);
        LLVMTypeKind kind = LLVMGetTypeKind(outer);
        unsigned index;
        if (offset >= LLVMABISizeOfType(slicer->layout, outer))
            return NULL;
        if (kind == LLVMStructTypeKind) {
            index = LLVMElementAtOffset(slicer->layout, outer, offset);
            offset -= LLVMOffsetOfElement(slicer->layout, outer, index);
        } else if (kind == LLVMArrayTypeKind || kind == LLVMVectorTypeKind) {
            uint64_t size = LLVMABISizeOfType(slicer->layout, LLVMGetElementType(outer));
            index = (unsigned)(offset / size);
            offset %= size;
        } else {
            return NULL;
        }
        constant = LLVMGetAggregateElement(constant, index);
    }
    return offset == 0 ? constant : NULL;
}

// The type of an object whose contents are known at the launch, or NULL.
static LLVMTypeRef known_object_type(const LdcSlicer *slicer, LLVMValueRef origin)
{
    int parameter = ldc_slicer_parameter_index(slicer, origin);
    if (parameter >= 0)
        return ldc_ir_struct_parameter(slicer->kernel, (unsigned)parameter);
    bool constant =
        LLVMIsAGlobalVariable(origin) && LLVMIsGlobalConstant(origin) && LLVMGetInitializer(origin);
    return constant ? LLVMGlobalGetValueType(origin) : NULL;
}

static LdcNodeId known_contents(LdcSlicer *slicer, LLVMValueRef origin, uint64_t offset,
                                LLVMTypeRef type)
{
    if (LLVMIsAArgument(origin))
        return ldc_slicer_argument(slicer, ldc_slicer_parameter_index(slicer, origin), type,
                                   offset);
    LLVMValueRef constant = constant_at(slicer, LLVMGetInitializer(origin), offset, type);
    return constant ? ldc_slicer_value(slicer, constant, 0)
                    : ldc_node_opaque(&slicer->nodes, ldc_ir_node_width(type));
}

static LdcNodeId is_entry(LdcNodes *nodes, LdcNodeId offset, uint64_t size, uint64_t count)
{
    LdcNodeId rest = ldc_node_with_constant(nodes, LDC_OP_AND, offset, (int64_t)size - 1);
    LdcNodeId aligned = ldc_node_compare(nodes, LDC_EQUAL, rest, 0);
    LdcNodeId end = ldc_node_constant(nodes, 64, (int64_t)(count * size));
    return ldc_node_binary(
        nodes, LDC_OP_AND, aligned,
        ldc_node_apply(nodes, LDC_OP_UNSIGNED_COMPARE, 1, LDC_LESS, offset, end));
}

static bool may_change_memory(LLVMValueRef instruction)
{
    if (!LLVMIsACallInst(instruction))
        return LLVMIsAStoreInst(instruction) || LLVMIsAFenceInst(instruction) ||
               LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction);
    LdcCallee callee = ldc_ir_callee(instruction);
    return !*callee.signature || !g_str_has_prefix(callee.name, "get_");
}

// The instruction that always runs just before, or NULL.
static LLVMValueRef preceding(LLVMValueRef instruction)
{
    LLVMValueRef previous = LLVMGetPreviousInstruction(instruction);
    LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(LLVMGetInstructionParent(instruction)));
    return previous || !use || LLVMGetNextUse(use) ? previous : LLVMGetUser(use);
}

// An earlier load that must have given the same value, or NULL. With it, two tests of one element
// are known to agree. An optimizer would have merged the two.
static LLVMValueRef find_equal_load(LdcSlicer *slicer, LLVMValueRef load)
{
    LLVMValueRef pointer = LLVMGetOperand(load, 0);
    const GPtrArray *origins = ldc_slicer_origins(slicer, pointer);
    if (slicer->language->is_optimized || LLVMGetVolatile(load) || origins->len != 1 ||
        !is_buffer(slicer, origins->pdata[0]))
        return NULL;
    LLVMValueRef other = preceding(load);
    for (int i = 0; i < LOOK_BACK && other && !may_change_memory(other);
         i++, other = preceding(other)) {
        if (!LLVMIsALoadInst(other) || LLVMTypeOf(other) != LLVMTypeOf(load))
            continue;
        const GPtrArray *others = ldc_slicer_origins(slicer, LLVMGetOperand(other, 0));
        if (others->len == 1 && others->pdata[0] == origins->pdata[0] &&
            ldc_slicer_value(slicer, LLVMGetOperand(other, 0), LDC_LANE_OFFSET) ==
                ldc_slicer_value(slicer, pointer, LDC_LANE_OFFSET))
            return other;
    }
    return NULL;
}

LdcNodeId ldc_slicer_load(LdcSlicer *slicer, LLVMValueRef load, unsigned lane)
{
    LdcNodes *nodes = &slicer->nodes;
    LLVMValueRef pointer = LLVMGetOperand(load, 0);
    LLVMTypeRef type = ldc_ir_lane_type(load);
    const GPtrArray *origins = ldc_slicer_origins(slicer, pointer);
    LLVMTypeRef object = origins->len == 1 ? known_object_type(slicer, origins->pdata[0]) : NULL;
    if (!object) {
        LLVMValueRef equal = find_equal_load(slicer, load);
        return equal ? ldc_slicer_value(slicer, equal, lane)
                     : ldc_slicer_memory_contents(slicer, pointer, ldc_ir_node_width(type));
    }

    uint64_t size = LLVMStoreSizeOfType(slicer->layout, type);
    uint64_t count = LLVMABISizeOfType(slicer->layout, object) / size;
    LdcNodeId offset = ldc_node_with_constant(nodes, LDC_OP_ADD,
                                              ldc_slicer_value(slicer, pointer, LDC_LANE_OFFSET),
                                              (int64_t)(lane * size));
    if (ldc_node(nodes, offset)->operation == LDC_OP_CONSTANT)
        return known_contents(slicer, origins->pdata[0],
                              (uint64_t)ldc_node(nodes, offset)->immediate, type);
    LdcNodeId unknown = ldc_node_opaque(nodes, ldc_ir_node_width(type));
    if (count == 0 || count > TABLE_ENTRIES || (size & (size - 1)) != 0)
        return unknown;
    LdcNodeId entry = known_contents(slicer, origins->pdata[0], 0, type);
    for (uint64_t i = 1; i < count; i++) {
        LdcNodeId reached =
            ldc_node_compare(nodes, LDC_GREATER | LDC_EQUAL, offset, (int64_t)(i * size));
        entry = ldc_node_select(nodes, reached,
                                known_contents(slicer, origins->pdata[0], i * size, type), entry);
    }
    return ldc_node_select(nodes, is_entry(nodes, offset, size, count), entry, unknown);
}
