// Finds the operand that stands for one lane of an LLVM value, and lists the kernel's variables.
#include "analyzer/kernels/frontends/compile/lowering/lowering.h"

enum { LARGEST_TABLE = 1 << 16 };

LdcValueId ldc_lower_emit(LdcLowering *lowering, LdcBodyInstruction instruction)
{
    instruction.file = (uint32_t)(lowering->place >> 32);
    instruction.line = (uint32_t)lowering->place;
    g_array_append_val(lowering->instructions, instruction);
    LdcValueId number = (LdcValueId)lowering->instructions->len - 1;
    if (instruction.opcode >= LDC_BODY_STORE)
        lowering->last_write = number;
    return number;
}

LdcValueId ldc_lower_constant(LdcLowering *lowering, LdcBodyConstantKind kind, uint64_t bits)
{
    LdcBodyConstant constant = {kind, bits};
    LdcValueId operand =
        GPOINTER_TO_INT(g_hash_table_lookup(lowering->constant_operands, &constant));
    if (!operand) {
        g_array_append_val(lowering->constants, constant);
        operand = -(LdcValueId)lowering->constants->len;
        g_hash_table_insert(lowering->constant_operands, g_memdup2(&constant, sizeof constant),
                            GINT_TO_POINTER(operand));
    }
    return operand;
}

LdcValueId *ldc_lower_results(LdcLowering *lowering, LLVMValueRef instruction)
{
    unsigned count = ldc_ir_lane_count(instruction);
    LdcValueId *lanes = g_new(LdcValueId, count);
    for (unsigned i = 0; i < count; i++)
        lanes[i] = LDC_BODY_NO_OPERAND;
    g_hash_table_insert(lowering->lanes, instruction, lanes);
    return lanes;
}

unsigned ldc_lower_width(const LdcLowering *lowering, LLVMValueRef value)
{
    LLVMTypeRef type = ldc_ir_lane_type(value);
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (ldc_ir_lane_count(value) > LDC_MOST_LANES)
        return 0;
    if (kind == LLVMPointerTypeKind || kind == LLVMTargetExtTypeKind)
        return 8 * LLVMPointerSize(lowering->layout);
    if (kind == LLVMIntegerTypeKind)
        return LLVMGetIntTypeWidth(type) <= 64 ? LLVMGetIntTypeWidth(type) : 0;
    return ldc_ir_precision(type);
}

static bool read_number(LLVMValueRef value, uint64_t *bits)
{
    unsigned precision = ldc_ir_precision(LLVMTypeOf(value));
    if (LLVMIsAConstantFP(value) && precision)
        value = LLVMConstBitCast(
            value, LLVMIntTypeInContext(LLVMGetTypeContext(LLVMTypeOf(value)), precision));
    if (!LLVMIsAConstantInt(value) || LLVMGetIntTypeWidth(LLVMTypeOf(value)) > 64)
        return false;
    *bits = LLVMConstIntGetZExtValue(value);
    return true;
}

// `bytes` start as zeros. False if the constant holds anything but numbers.
static bool write_table(const LdcLowering *lowering, LLVMValueRef value, uint8_t *bytes)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    uint64_t bits;
    if (LLVMIsNull(value) || LLVMIsUndef(value))
        return true;
    if (read_number(value, &bits)) {
        memcpy(bytes, &bits, LLVMStoreSizeOfType(lowering->layout, type));
        return true;
    }
    bool is_struct = LLVMGetTypeKind(type) == LLVMStructTypeKind;
    unsigned i = 0;
    for (LLVMValueRef part; (part = LLVMGetAggregateElement(value, i)); i++) {
        uint64_t offset = is_struct ? LLVMOffsetOfElement(lowering->layout, type, i)
                                    : i * LLVMABISizeOfType(lowering->layout, LLVMTypeOf(part));
        if (!write_table(lowering, part, bytes + offset))
            return false;
    }
    return i > 0;
}

// Clang calls a kernel's variable "kernel.name", and LLVM adds ".i" to an inlined or ".sroa" to a
// split one.
static char *source_name(LLVMValueRef variable)
{
    g_auto(GStrv) parts = g_strsplit(LLVMGetValueName2(variable, &(size_t){0}), ".", -1);
    const char *name = parts[0] ? parts[0] : "";
    for (char **part = parts; LLVMIsAGlobalVariable(variable) && *part; part++)
        if (!g_ascii_isdigit(**part))
            name = *part;
    return g_strdup(name);
}

static void describe_variable(LdcLowering *lowering, LLVMValueRef variable)
{
    bool is_global = LLVMIsAGlobalVariable(variable);
    LLVMTypeRef type = (is_global ? LLVMGlobalGetValueType : LLVMGetAllocatedType)(variable);
    uint64_t size = LLVMTypeIsSized(type) ? LLVMABISizeOfType(lowering->layout, type) : 0;
    LLVMTypeRef element = type;
    while (LLVMGetTypeKind(element) == LLVMArrayTypeKind)
        element = LLVMGetElementType(element);
    unsigned space = is_global ? LLVMGetPointerAddressSpace(LLVMTypeOf(variable)) : 0;
    if (is_global && space != LDC_SPACE_LOCAL)
        space = LLVMIsGlobalConstant(variable) ? LDC_SPACE_CONSTANT : LDC_SPACE_GLOBAL;

    json_object *description = ldc_json_append_object(lowering->variables);
    g_autofree char *name = source_name(variable);
    ldc_json_set_string(description, "name", name);
    ldc_json_set_size(description, "space", space);
    ldc_json_set_size(description, "size", size);
    ldc_json_set_size(description, "element_size",
                      size ? LLVMABISizeOfType(lowering->layout, element) : 1);
    ldc_json_set_flag(description, "is_dynamic", size == LDC_IR_DYNAMIC_SIZE);
    LLVMValueRef initial = space == LDC_SPACE_CONSTANT ? LLVMGetInitializer(variable) : NULL;
    g_autofree uint8_t *bytes = initial && size <= LARGEST_TABLE ? g_malloc0(size + 1) : NULL;
    if (bytes && write_table(lowering, initial, bytes)) {
        g_autofree char *text = g_base64_encode(bytes, size);
        ldc_json_set_string(description, "contents", text);
    }
}

static LdcValueId address_of(LdcLowering *lowering, LLVMValueRef object)
{
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(lowering->regions, object));
    if (!number) {
        describe_variable(lowering, object);
        number = g_hash_table_size(lowering->regions) + 1;
        g_hash_table_insert(lowering->regions, object, GUINT_TO_POINTER(number));
    }
    return ldc_lower_constant(lowering, LDC_BODY_ADDRESS, number - 1);
}

static LdcValueId lower_argument(LdcLowering *lowering, LLVMValueRef argument, unsigned lane)
{
    if (ldc_ir_is_handle_type(LLVMTypeOf(argument), "spirv.Sampler"))
        return LDC_BODY_NO_OPERAND;
    if (ldc_ir_is_reference(argument))
        return address_of(lowering, argument);
    unsigned width = ldc_lower_width(lowering, argument);
    if (ldc_ir_is_vector(argument))
        return LDC_EMIT_1(lowering, LDC_BODY_LOAD, width, 0, lane * width / 8,
                          address_of(lowering, argument));
    return ldc_lower_constant(lowering, LDC_BODY_ARGUMENT,
                              GPOINTER_TO_UINT(g_hash_table_lookup(lowering->regions, argument)) -
                                  1);
}

LdcValueId ldc_lower_lane(LdcLowering *lowering, LLVMValueRef value, unsigned lane)
{
    uint64_t bits;
    if (!ldc_lower_width(lowering, value) || LLVMIsPoison(value))
        return LDC_BODY_NO_OPERAND;
    if (!ldc_ir_is_vector(value))
        lane = 0;
    if (lane >= ldc_ir_lane_count(value))
        return LDC_BODY_NO_OPERAND;
    // SROA leaves `undef` where a variable is read before it is written. An optimizer leaves it for
    // any value that does not matter.
    if (LLVMIsUndef(value))
        return lowering->language->is_optimized ? LDC_BODY_NO_OPERAND
                                                : ldc_lower_constant(lowering, LDC_BODY_UNSET, 0);
    if (LLVMIsAArgument(value))
        return lower_argument(lowering, value, lane);
    // The size of a variable that another unit defines is not known.
    if (LLVMIsAGlobalVariable(value) || LLVMIsAAllocaInst(value))
        return LLVMIsAGlobalVariable(value) && LLVMIsDeclaration(value)
                   ? LDC_BODY_NO_OPERAND
                   : address_of(lowering, value);
    if (LLVMIsAConstantExpr(value))
        return ldc_lower_expression(lowering, value, lane);
    if (LLVMIsAConstant(value) && LLVMIsNull(value))
        return ldc_lower_number(lowering, 0);
    if (LLVMIsAConstant(value) && ldc_ir_is_vector(value)) {
        LLVMValueRef part = LLVMGetAggregateElement(value, lane);
        return part ? ldc_lower_lane(lowering, part, 0) : LDC_BODY_NO_OPERAND;
    }
    if (read_number(value, &bits))
        return ldc_lower_number(lowering, bits);
    const LdcValueId *lanes = g_hash_table_lookup(lowering->lanes, value);
    return lanes ? lanes[lane] : LDC_BODY_NO_OPERAND;
}
