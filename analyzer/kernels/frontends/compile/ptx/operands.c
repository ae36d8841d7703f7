// Reads and writes operands: registers, numbers, and the addresses of variables.
#include "analyzer/kernels/frontends/compile/ptx/translator.h"

enum { MOST_SOURCES = 16 };

LLVMTypeRef ldc_ptx_integer(const LdcPtx *ptx, unsigned bits)
{
    return LLVMIntTypeInContext(ptx->context, MAX(bits, 1));
}

LLVMTypeRef ldc_ptx_value_type(const LdcPtx *ptx, LdcPtxType type)
{
    if (type.kind != 'f')
        return ldc_ptx_integer(ptx, type.bits);
    return type.bits == 32 ? LLVMFloatTypeInContext(ptx->context)
                           : LLVMDoubleTypeInContext(ptx->context);
}

LLVMValueRef ldc_ptx_allocate(LdcPtx *ptx, LLVMTypeRef type)
{
    LLVMBasicBlockRef current = LLVMGetInsertBlock(ptx->builder);
    LLVMPositionBuilderBefore(ptx->builder,
                              LLVMGetLastInstruction(LLVMGetEntryBasicBlock(ptx->kernel)));
    LLVMValueRef variable = LLVMBuildAlloca(ptx->builder, type, "");
    LLVMPositionBuilderAtEnd(ptx->builder, current);
    return variable;
}

// The slicer goes by a function's name alone, so one declaration serves calls of every type.
LLVMValueRef ldc_ptx_call(LdcPtx *ptx, const char *name, LLVMTypeRef result,
                          LLVMValueRef *arguments, unsigned count)
{
    LLVMTypeRef types[MOST_SOURCES];
    for (unsigned i = 0; i < count; i++)
        types[i] = LLVMTypeOf(arguments[i]);
    LLVMTypeRef type = LLVMFunctionType(result, types, count, false);
    LLVMValueRef function = LLVMGetNamedFunction(ptx->module, name);
    LLVMValueRef call = LLVMBuildCall2(
        ptx->builder, type, function ? function : LLVMAddFunction(ptx->module, name, type),
        arguments, count, "");
    return ptx->is_whole ? ldc_ptx_locate(ptx, call) : call;
}

LLVMValueRef ldc_ptx_unknown(LdcPtx *ptx, LLVMTypeRef type)
{
    return ldc_ptx_call(ptx, "unknown", type, NULL, 0);
}

LLVMValueRef ldc_ptx_address_in(LdcPtx *ptx, LLVMValueRef object)
{
    LLVMTypeRef word = ldc_ptx_integer(ptx, 64);
    LLVMValueRef offset = ldc_ptx_unknown(ptx, word);
    LLVMValueRef pointer =
        LLVMBuildGEP2(ptx->builder, ldc_ptx_integer(ptx, 8), object, &offset, 1, "");
    return LLVMBuildPtrToInt(ptx->builder, pointer, word, "");
}

LLVMValueRef ldc_ptx_find_parameter(const LdcPtx *ptx, const char *name)
{
    LLVMValueRef found = NULL;
    for (const LdcPtxScope *scope = ptx->scope; scope && !found; scope = scope->outer)
        found = g_hash_table_lookup(scope->parameters, name);
    return found;
}

static LLVMValueRef find_register(LdcPtx *ptx, const char *name)
{
    size_t length = strlen(name);
    while (length > 0 && g_ascii_isdigit(name[length - 1]))
        length--;
    g_autofree char *stem = g_strndup(name, length);
    for (LdcPtxScope *scope = ptx->scope; scope; scope = scope->outer) {
        LLVMValueRef variable = g_hash_table_lookup(scope->registers, name);
        LLVMTypeRef type = name[length] ? g_hash_table_lookup(scope->families, stem) : NULL;
        if (!variable && type) {
            variable = ldc_ptx_allocate(ptx, type);
            g_hash_table_insert(scope->registers, (char *)name, variable);
        }
        if (variable)
            return variable;
    }
    return NULL;
}

static LLVMTypeRef as_bits(const LdcPtx *ptx, LLVMTypeRef type)
{
    return ldc_ir_precision(type) ? ldc_ptx_integer(ptx, ldc_ir_precision(type)) : type;
}

static LLVMValueRef fit(LdcPtx *ptx, LLVMValueRef value, LLVMTypeRef type, bool is_signed)
{
    if (LLVMTypeOf(value) == type)
        return value;
    value = LLVMBuildBitCast(ptx->builder, value, as_bits(ptx, LLVMTypeOf(value)), "");
    value = LLVMBuildIntCast2(ptx->builder, value, as_bits(ptx, type), is_signed, "");
    return LLVMBuildBitCast(ptx->builder, value, type, "");
}

static LLVMValueRef read_number(LdcPtx *ptx, const char *text, bool negates, LdcPtxType type)
{
    char *end;
    bool is_float = text[0] == '0' && text[1] && strchr("fFdD", text[1]);
    uint64_t bits =
        is_float ? g_ascii_strtoull(text + 2, &end, 16) : g_ascii_strtoull(text, &end, 0);
    bool suits = is_float ? !negates && type.bits == (g_ascii_tolower(text[1]) == 'f' ? 32U : 64U)
                          : type.kind != 'f';
    if (!suits || (*end && !g_str_equal(end, "U")))
        return NULL;
    if (negates)
        bits = -bits;
    return LLVMConstInt(ldc_ptx_integer(ptx, 64), type.kind == 'p' ? MIN(bits, 1) : bits, false);
}

static LLVMValueRef read_name(LdcPtx *ptx, const char *name)
{
    static const char *const queries[][2] = {{"%tid.", "_Z12get_local_idj"},
                                             {"%ctaid.", "_Z12get_group_idj"},
                                             {"%ntid.", "_Z23get_enqueued_local_sizej"},
                                             {"%nctaid.", "_Z14get_num_groupsj"}};
    LLVMValueRef variable = find_register(ptx, name);
    if (variable)
        return LLVMBuildLoad2(ptx->builder, LLVMGetAllocatedType(variable), variable, "");
    LLVMTypeRef word = ldc_ptx_integer(ptx, 64);
    for (size_t i = 0; i < G_N_ELEMENTS(queries); i++) {
        const char *axis =
            g_str_has_prefix(name, queries[i][0]) ? name + strlen(queries[i][0]) : "";
        if (*axis >= 'x' && *axis <= 'z') {
            LLVMValueRef dimension = LLVMConstInt(word, (unsigned)(*axis - 'x'), false);
            return ldc_ptx_call(ptx, queries[i][1], word, &dimension, 1);
        }
    }
    // NVIDIA's OpenCL driver has three registers each for what is added to a group's number where
    // it splits a launch, for the global offset, and for the count of groups.
    const char *number =
        ptx->is_opencl && g_str_has_prefix(name, "%envreg") ? name + strlen("%envreg") : "";
    if (*number >= '0' && *number <= '8' && !number[1]) {
        LLVMValueRef dimension = LLVMConstInt(word, (unsigned)(*number - '0') % 3, false);
        return *number < '3'
                   ? LLVMConstNull(word)
                   : ldc_ptx_call(ptx,
                                  *number < '6' ? "_Z17get_global_offsetj" : "_Z14get_num_groupsj",
                                  word, &dimension, 1);
    }
    if (g_str_equal(name, "WARP_SZ"))
        return LLVMConstInt(word, 32, false);
    variable = ldc_ptx_find_parameter(ptx, name);
    if (!variable)
        variable = g_hash_table_lookup(ptx->globals, name);
    if (!variable && ptx->is_whole)
        variable = g_hash_table_lookup(ptx->arrays, name);
    if (variable)
        return LLVMBuildPtrToInt(ptx->builder, variable, word, "");
    if (*name == '%' || ptx->is_whole)
        return NULL;
    // The tables of CUDA's mathematical functions hold no data of the program's.
    return ldc_ptx_address_in(ptx,
                              g_str_has_prefix(name, "__cudart") ? ptx->elsewhere : ptx->variables);
}

LLVMValueRef ldc_ptx_get(LdcPtx *ptx, LdcPtxTokens operand, LdcPtxType type)
{
    LLVMTypeRef wanted = ldc_ptx_value_type(ptx, type);
    ptrdiff_t length = operand.end - operand.begin;
    bool negates = length == 2 && **operand.begin == '-',
         inverts = length == 2 && **operand.begin == '!';
    LLVMValueRef value = NULL;
    if (length == 1 + (negates || inverts)) {
        const char *text = operand.end[-1];
        value = g_ascii_isdigit(*text) ? read_number(ptx, text, negates, type)
                : negates              ? NULL
                                       : read_name(ptx, text);
    }
    if (value && inverts)
        value = LLVMBuildNot(ptx->builder, fit(ptx, value, ldc_ptx_integer(ptx, 1), false), "");
    return value ? fit(ptx, value, wanted, false) : ldc_ptx_unknown(ptx, wanted);
}

void ldc_ptx_set(LdcPtx *ptx, LdcPtxTokens operand, LLVMValueRef value, bool is_signed)
{
    bool is_single = operand.end - operand.begin == 1;
    LLVMValueRef variable = is_single ? find_register(ptx, *operand.begin) : NULL;
    if (variable)
        LLVMBuildStore(ptx->builder, fit(ptx, value, LLVMGetAllocatedType(variable), is_signed),
                       variable);
    else if (!is_single || !ldc_ptx_is(operand.begin, "_"))
        ptx->failure = "its PTX writes to something that is not a known register";
}

void ldc_ptx_set_unknown(LdcPtx *ptx, const LdcPtxInstruction *instruction, bool is_pure)
{
    LdcPtxTokens results = instruction->operands[0];
    if (instruction->count == 0 || ldc_ptx_is(results.begin, "["))
        return;
    LLVMValueRef sources[MOST_SOURCES];
    unsigned count = 0;
    for (char **at = results.end; at < instruction->all.end && count < MOST_SOURCES; at++)
        if (**at == '%' || find_register(ptx, *at)) {
            LLVMValueRef source = read_name(ptx, *at);
            sources[count++] = source ? source : ldc_ptx_unknown(ptx, ldc_ptx_integer(ptx, 64));
        }
    for (char **at = results.begin; at < results.end; at++) {
        LLVMValueRef variable = find_register(ptx, *at);
        if (variable)
            LLVMBuildStore(ptx->builder,
                           ldc_ptx_call(ptx, is_pure ? "_Z4purez" : "unknown",
                                        LLVMGetAllocatedType(variable), sources, count),
                           variable);
    }
}
