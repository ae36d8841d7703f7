// Translates a call, by translating the function in its place.
#include "analyzer/kernels/frontends/compile/ptx/translator.h"
#include "analyzer/kernels/limits.h"

static LdcPtxTokens read_list(const LdcPtxInstruction *instruction, unsigned index)
{
    LdcPtxTokens operand = instruction->operands[index];
    bool is_list = operand.end - operand.begin >= 2 && **operand.begin == '(';
    return is_list ? (LdcPtxTokens){operand.begin + 1, operand.end - 1} : (LdcPtxTokens){0};
}

// Binds the function's parameter names to the caller's variables. Those are declared for this call
// alone, so they need no copy.
static bool bind(LdcPtx *ptx, GHashTable *bound, LdcPtxTokens actual, char ***formal)
{
    g_autoptr(GArray) variables = ldc_ptx_read_variables(formal);
    if (ldc_ptx_split(actual, NULL, 0) != variables->len)
        return false;
    for (size_t i = 0; i < variables->len; i++) {
        LLVMValueRef variable = actual.begin + 2 * i < actual.end
                                    ? ldc_ptx_find_parameter(ptx, actual.begin[2 * i])
                                    : NULL;
        if (!variable)
            return false;
        g_hash_table_insert(bound, (char *)g_array_index(variables, LdcPtxVariable, i).name,
                            variable);
    }
    return true;
}

static bool translate_in_place(LdcPtx *ptx, char **function, LdcPtxTokens results,
                               LdcPtxTokens arguments)
{
    if (!function || ptx->calls->len >= LDC_LIMIT_PTX_DEPTH ||
        g_ptr_array_find(ptx->calls, function, NULL))
        return false;
    LdcPtxScope scope, *caller = ptx->scope;
    ldc_ptx_enter(ptx, &scope, NULL);
    ptx->scope = caller;
    char **at = function + (*function != NULL);
    bool bound = bind(ptx, scope.parameters, results, &at);
    at += *at != NULL;
    bound = bound && bind(ptx, scope.parameters, arguments, &at);
    ptx->scope = &scope;
    if (bound)
        ldc_ptx_translate_body(ptx, function);
    ldc_ptx_leave(ptx);
    ptx->scope = caller;
    return bound;
}

static void hand_over(LdcPtx *ptx, LdcPtxTokens list)
{
    for (char **at = list.begin; at < list.end; at++) {
        LLVMValueRef variable = ldc_ptx_find_parameter(ptx, *at);
        if (variable)
            ldc_ptx_call(ptx, "unknown", ldc_ptx_integer(ptx, 1), &variable, 1);
        else if (**at != ',')
            ptx->failure = "its PTX passes registers to a function";
    }
}

void ldc_ptx_translate_call(LdcPtx *ptx, const LdcPtxInstruction *instruction)
{
    LdcPtxTokens results = read_list(instruction, 0);
    unsigned index = results.begin != NULL;
    LdcPtxTokens callee = instruction->operands[index],
                 arguments = read_list(instruction, index + 1);
    const char *name = callee.begin < callee.end ? *callee.begin : "";
    if (g_str_equal(name, "__assertfail")) {
        if (ptx->is_whole)
            ldc_ptx_stop(ptx);
        LLVMBuildRetVoid(ptx->builder);
        LLVMPositionBuilderAtEnd(ptx->builder, ldc_ptx_new_block(ptx));
    } else if (g_str_equal(name, "vprintf")) {
        hand_over(ptx, results);
    } else if (!translate_in_place(ptx, g_hash_table_lookup(ptx->functions, name), results,
                                   arguments)) {
        hand_over(ptx, results);
        hand_over(ptx, arguments);
        ldc_ptx_lose(ptx, ldc_ptx_unknown(ptx, ldc_ptx_integer(ptx, 64)));
    }
}
