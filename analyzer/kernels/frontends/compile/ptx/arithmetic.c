// Translates the instructions of PTX that compute values.
#include "analyzer/kernels/frontends/compile/ptx/translator.h"

typedef struct {
    LdcPtx *ptx;
    LLVMBuilderRef builder;
    const LdcPtxInstruction *instruction;
    LdcPtxType type;
    bool is_signed, is_float;
    LLVMOpcode opcode; // from the table below
} Step;

static const LdcPtxType predicate = {'p', 1}, count_type = {'u', 32};

static LLVMValueRef typed_source(const Step *step, unsigned index, LdcPtxType type)
{
    return ldc_ptx_get(step->ptx, step->instruction->operands[index], type);
}

static LLVMValueRef source(const Step *step, unsigned index)
{
    return typed_source(step, index, step->type);
}

static bool has(const Step *step, const char *pattern)
{
    return ldc_ptx_has(step->instruction, pattern);
}

static LLVMValueRef resize(const Step *step, LLVMValueRef value, unsigned bits)
{
    return LLVMBuildIntCast2(step->builder, value, ldc_ptx_integer(step->ptx, bits),
                             step->is_signed, "");
}

static LLVMValueRef with_constant(const Step *step, LLVMOpcode opcode, LLVMValueRef value,
                                  uint64_t constant)
{
    return LLVMBuildBinOp(step->builder, opcode, value,
                          LLVMConstInt(LLVMTypeOf(value), constant, false), "");
}

static LLVMValueRef binary(const Step *step)
{
    LLVMValueRef left = source(step, 1);
    return LLVMBuildBinOp(step->builder, step->opcode, left, source(step, 2), "");
}

static LLVMValueRef unary(const Step *step)
{
    if (step->opcode == LLVMXor)
        return LLVMBuildNot(step->builder, source(step, 1), "");
    return (step->is_float ? LLVMBuildFNeg : LLVMBuildNeg)(step->builder, source(step, 1), "");
}

static LLVMValueRef multiply(const Step *step)
{
    unsigned bits = step->type.bits;
    bool wide = has(step, "wide"), high = has(step, "hi");
    if ((wide || high) && (bits > 32 || step->is_float))
        return NULL;
    LLVMValueRef left = source(step, 1), right = source(step, 2);
    if (wide || high) {
        left = resize(step, left, 2 * bits);
        right = resize(step, right, 2 * bits);
    }
    LLVMValueRef product = LLVMBuildBinOp(step->builder, step->opcode, left, right, "");
    if (high)
        product = resize(
            step, with_constant(step, step->is_signed ? LLVMAShr : LLVMLShr, product, bits), bits);
    if (step->instruction->count < 4)
        return product;
    LLVMValueRef addend =
        typed_source(step, 3, (LdcPtxType){step->type.kind, wide ? 2 * bits : bits});
    return LLVMBuildBinOp(step->builder, step->is_float ? LLVMFAdd : LLVMAdd, product, addend, "");
}

// A shift by the width or more moves all bits out in PTX, and is undefined in LLVM.
static LLVMValueRef shift(const Step *step)
{
    LLVMValueRef value = source(step, 1), count = typed_source(step, 2, count_type);
    LLVMValueRef fits = LLVMBuildICmp(step->builder, LLVMIntULT, count,
                                      LLVMConstInt(LLVMTypeOf(count), step->type.bits, false), "");
    LLVMValueRef shifted = LLVMBuildBinOp(step->builder, step->opcode, value,
                                          resize(step, count, step->type.bits), "");
    LLVMValueRef rest = step->opcode == LLVMAShr
                            ? with_constant(step, LLVMAShr, value, step->type.bits - 1)
                            : LLVMConstNull(LLVMTypeOf(value));
    return LLVMBuildSelect(step->builder, fits, shifted, rest, "");
}

// bfe and bfi, for a field at a fixed place.
static LLVMValueRef bit_field(const Step *step)
{
    unsigned last = step->instruction->count - 1, bits = step->type.bits;
    LLVMValueRef first = typed_source(step, last - 1, count_type),
                 count = typed_source(step, last, count_type);
    if (!LLVMIsAConstantInt(first) || !LLVMIsAConstantInt(count))
        return NULL;
    uint64_t start = LLVMConstIntGetZExtValue(first), length = LLVMConstIntGetZExtValue(count);
    if (length == 0 || length >= bits || start + length > bits || step->is_signed)
        return NULL;
    uint64_t mask = (UINT64_C(1) << length) - 1;
    if (last == 3)
        return with_constant(step, LLVMAnd, with_constant(step, LLVMLShr, source(step, 1), start),
                             mask);
    LLVMValueRef field =
        with_constant(step, LLVMShl, with_constant(step, LLVMAnd, source(step, 1), mask), start);
    return LLVMBuildAdd(step->builder, field,
                        with_constant(step, LLVMAnd, source(step, 2), ~(mask << start)), "");
}

// min, max and abs become calls of OpenCL's built-in functions, which the slicer knows.
static LLVMValueRef built_in(const Step *step)
{
    if (step->instruction->count > 3)
        return NULL;
    g_autofree char *name =
        g_strdup_printf("_Z3%s%c", step->instruction->parts[0], step->is_signed ? 'i' : 'j');
    LLVMValueRef arguments[2] = {0};
    for (unsigned i = 1; i < step->instruction->count; i++)
        arguments[i - 1] = source(step, i);
    return ldc_ptx_call(step->ptx, name, ldc_ptx_value_type(step->ptx, step->type), arguments,
                        step->instruction->count - 1);
}

static LLVMValueRef compare(const Step *step)
{
    static const struct {
        const char *name;
        LLVMIntPredicate if_signed, if_unsigned;
        LLVMRealPredicate if_float;
    } relations[] = {
        {"eq", LLVMIntEQ, LLVMIntEQ, LLVMRealOEQ},   {"ne", LLVMIntNE, LLVMIntNE, LLVMRealONE},
        {"lt", LLVMIntSLT, LLVMIntULT, LLVMRealOLT}, {"le", LLVMIntSLE, LLVMIntULE, LLVMRealOLE},
        {"gt", LLVMIntSGT, LLVMIntUGT, LLVMRealOGT}, {"ge", LLVMIntSGE, LLVMIntUGE, LLVMRealOGE},
        {"lo", LLVMIntULT, LLVMIntULT, LLVMRealOLT}, {"ls", LLVMIntULE, LLVMIntULE, LLVMRealOLE},
        {"hi", LLVMIntUGT, LLVMIntUGT, LLVMRealOGT}, {"hs", LLVMIntUGE, LLVMIntUGE, LLVMRealOGE}};
    const char *name = step->instruction->parts[1];
    for (size_t i = 0; step->instruction->count == 3 && i < G_N_ELEMENTS(relations); i++) {
        if (!g_str_has_prefix(name, relations[i].name))
            continue;
        LLVMValueRef left = source(step, 1), right = source(step, 2);
        if (step->is_float)
            return LLVMBuildFCmp(step->builder,
                                 relations[i].if_float | (name[2] == 'u' ? LLVMRealUNO : 0), left,
                                 right, "");
        return LLVMBuildICmp(step->builder,
                             step->is_signed ? relations[i].if_signed : relations[i].if_unsigned,
                             left, right, "");
    }
    return NULL;
}

static LLVMValueRef choose(const Step *step)
{
    LLVMValueRef if_true = source(step, 1), if_false = source(step, 2);
    return LLVMBuildSelect(step->builder, typed_source(step, 3, predicate), if_true, if_false, "");
}

static LLVMValueRef move(const Step *step)
{
    return ldc_ptx_is(step->instruction->operands[1].begin, "{") ? NULL : source(step, 1);
}

// A global address is the same number as a generic one.
static LLVMValueRef convert_address(const Step *step)
{
    if (has(step, "global") || has(step, "param*") || step->ptx->is_whole)
        return source(step, 1);
    return ldc_ptx_address_in(step->ptx,
                              has(step, "const") ? step->ptx->variables : step->ptx->elsewhere);
}

static LLVMValueRef convert(const Step *step)
{
    LdcPtxType from = step->instruction->types[1];
    if (!from.kind || from.kind == 'x' || step->instruction->count != 2)
        return NULL;
    LLVMValueRef value = typed_source(step, 1, from);
    LLVMTypeRef type = ldc_ptx_value_type(step->ptx, step->type);
    if (from.kind != 'f')
        return step->is_float
                   ? LLVMBuildCast(step->builder, from.kind == 's' ? LLVMSIToFP : LLVMUIToFP, value,
                                   type, "")
                   : LLVMBuildIntCast2(step->builder, value, type, from.kind == 's', "");
    if (has(step, "rni") || (step->is_float && has(step, "rzi")))
        return NULL;
    if (has(step, "rmi") || has(step, "rpi"))
        value = ldc_ptx_call(step->ptx, has(step, "rmi") ? "_Z5floorf" : "_Z4ceilf",
                             LLVMTypeOf(value), &value, 1);
    return step->is_float ? LLVMBuildFPCast(step->builder, value, type, "")
                          : LLVMBuildCast(step->builder, step->is_signed ? LLVMFPToSI : LLVMFPToUI,
                                          value, type, "");
}

static const struct {
    const char *name;
    const char *kinds; // of type
    unsigned operand_count;
    LLVMOpcode opcode;
    LLVMValueRef (*translate)(const Step *step); // NULL where the result is not followed
} rules[] = {
    {"add", "su", 3, LLVMAdd, binary},   {"add", "f", 3, LLVMFAdd, binary},
    {"sub", "su", 3, LLVMSub, binary},   {"sub", "f", 3, LLVMFSub, binary},
    {"mul", "su", 3, LLVMMul, multiply}, {"mul", "f", 3, LLVMFMul, multiply},
    {"mad", "su", 4, LLVMMul, multiply}, {"fma", "f", 4, LLVMFMul, multiply},
    {"div", "s", 3, LLVMSDiv, binary},   {"div", "u", 3, LLVMUDiv, binary},
    {"div", "f", 3, LLVMFDiv, binary},   {"rem", "s", 3, LLVMSRem, binary},
    {"rem", "u", 3, LLVMURem, binary},   {"and", "bp", 3, LLVMAnd, binary},
    {"or", "bp", 3, LLVMOr, binary},     {"xor", "bp", 3, LLVMXor, binary},
    {"not", "bp", 2, LLVMXor, unary},    {"neg", "sf", 2, LLVMSub, unary},
    {"shl", "b", 3, LLVMShl, shift},     {"shr", "s", 3, LLVMAShr, shift},
    {"shr", "bu", 3, LLVMLShr, shift},   {"bfe", "u", 4, 0, bit_field},
    {"bfi", "b", 5, 0, bit_field},       {"min", "suf", 3, 0, built_in},
    {"max", "suf", 3, 0, built_in},      {"abs", "sf", 2, 0, built_in},
    {"setp", "bsuf", 3, 0, compare},     {"selp", "bsuf", 4, 0, choose},
    {"mov", "bsufp", 2, 0, move},        {"cvta", "u", 2, 0, convert_address},
    {"cvt", "suf", 2, 0, convert},
};

// Those whose results depend on their operands alone, besides the ones above.
static const char *const pure[] = {"sqrt",  "rsqrt",    "rcp",   "sin",  "cos", "lg2",  "ex2",
                                   "tanh",  "copysign", "testp", "popc", "clz", "brev", "bfind",
                                   "prmt",  "lop3",     "shf",   "sad",  "set", "slct", "cnot",
                                   "mul24", "mad24",    "dp4a",  "dp2a", NULL};

// A modifier such as .sat, .ftz or .approx changes the result.
static bool has_plain_modifiers(const LdcPtxInstruction *instruction)
{
    static const char *const plain[] = {"lo", "hi",     "wide",  "rn",     "rzi",   "rmi",   "rpi",
                                        "to", "global", "local", "shared", "const", "param", NULL};
    char **part = instruction->parts + 1;
    for (part += *part && g_str_equal(instruction->parts[0], "setp"); *part; part++)
        if (!ldc_ptx_type(*part).kind && !g_strv_contains(plain, *part))
            return false;
    return true;
}

bool ldc_ptx_translate_arithmetic(LdcPtx *ptx, const LdcPtxInstruction *instruction)
{
    LdcPtxType type = instruction->types[0];
    LdcPtxTokens result = instruction->operands[0];
    bool is_pure = g_strv_contains(pure, instruction->parts[0]);
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (!g_str_equal(rules[i].name, instruction->parts[0]))
            continue;
        is_pure = true;
        if (!type.kind || !strchr(rules[i].kinds, type.kind) ||
            instruction->count != rules[i].operand_count || result.end - result.begin != 1 ||
            !has_plain_modifiers(instruction))
            continue;
        Step step = {ptx,
                     ptx->builder,
                     instruction,
                     type,
                     type.kind == 's',
                     type.kind == 'f',
                     rules[i].opcode};
        LLVMValueRef value = rules[i].translate(&step);
        if (value) {
            ldc_ptx_set(ptx, result, value, step.is_signed);
            return true;
        }
    }
    if (is_pure)
        ldc_ptx_set_unknown(ptx, instruction, true);
    return is_pure;
}
