// What a whole translation has beyond one for a slice: barriers, and shared and local variables.
#include "analyzer/kernels/frontends/compile/lowering/body.h"
#include "analyzer/kernels/frontends/compile/ptx/translator.h"

void ldc_ptx_stop(LdcPtx *ptx)
{
    ldc_ptx_call(ptx, LDC_IR_STOP, ldc_ptx_integer(ptx, 1), NULL, 0);
}

// A static variable's symbol is mangled, and ends with its name: "_ZZ4fillPfE7scratch".
static char *source_name(const char *symbol)
{
    const char *end = symbol + strlen(symbol);
    for (const char *at = end; g_str_has_prefix(symbol, "_ZZ") && --at > symbol;) {
        char *name;
        uint64_t length = g_ascii_strtoull(at, &name, 10);
        if (at[-1] == 'E' && length && length <= (uint64_t)(end - name) &&
            (!name[length] || name[length] == '_'))
            return g_strndup(name, length);
    }
    return g_strdup(g_str_has_prefix(symbol, "__local_depot") ? "frame" : symbol);
}

void ldc_ptx_declare_variable(LdcPtx *ptx, LdcPtxTokens declaration)
{
    bool is_dynamic = ldc_ptx_is(declaration.begin, ".extern");
    declaration.begin += is_dynamic;
    bool is_shared = ldc_ptx_is(declaration.begin, ".shared");
    if (!is_shared && !ldc_ptx_is(declaration.begin, ".local"))
        return;
    LdcPtxVariable variable = ldc_ptx_read_variable(declaration);
    // A function's shared variable is the same wherever the function is called.
    if (is_shared && g_hash_table_contains(ptx->arrays, variable.name))
        return;
    LLVMTypeRef type =
        LLVMArrayType2(ldc_ptx_integer(ptx, 8), is_dynamic ? LDC_IR_DYNAMIC_SIZE : variable.size);
    LLVMValueRef array = is_shared
                             ? LLVMAddGlobalInAddressSpace(ptx->module, type, "", LDC_SPACE_LOCAL)
                             : ldc_ptx_allocate(ptx, type);
    if (is_shared)
        LLVMSetInitializer(array, LLVMGetUndef(type));
    // LLVM appends digits to a name that is taken, and those then come after the dot.
    g_autofree char *name = source_name(variable.name), *dotted = g_strconcat(name, ".0", NULL);
    LLVMSetValueName2(array, dotted, strlen(dotted));
    g_hash_table_insert(ptx->arrays, (char *)variable.name, array);
}

static void call_with(LdcPtx *ptx, const char *name, LLVMValueRef argument)
{
    ldc_ptx_call(ptx, name, ldc_ptx_integer(ptx, 1), &argument, 1);
}

// A barrier with a count of threads, or of a cluster, joins other threads than those of one block.
static void translate_barrier(LdcPtx *ptx, const LdcPtxInstruction *instruction)
{
    const LdcPtxType word = {'u', 32};
    bool reduces = ldc_ptx_has(instruction, "red");
    LLVMValueRef both_fences = LLVMConstInt(ldc_ptx_integer(ptx, 32), 3, false);
    if (ldc_ptx_has(instruction, "warp"))
        call_with(ptx, LDC_IR_WARP_BARRIER, ldc_ptx_get(ptx, instruction->operands[0], word));
    else if (instruction->count != (reduces ? 3 : 1) || ldc_ptx_has(instruction, "cluster") ||
             ldc_ptx_has(instruction, "arrive"))
        ldc_ptx_stop(ptx);
    else
        call_with(ptx,
                  g_str_equal(instruction->parts[0], "bar") || ldc_ptx_has(instruction, "aligned")
                      ? "barrier"
                      : LDC_IR_LOOSE_BARRIER,
                  both_fences);
}

void ldc_ptx_translate_meeting(LdcPtx *ptx, const LdcPtxInstruction *instruction)
{
    // PTX does not promise that these order memory, but programs count on it, and devices do.
    static const char *const of_warps[] = {"shfl", "vote", "match", "redux", NULL};
    const char *name = instruction->parts[0];
    if (g_str_equal(name, "bar") || g_str_equal(name, "barrier"))
        translate_barrier(ptx, instruction);
    else if (g_strv_contains(of_warps, name) && instruction->count > 0)
        call_with(ptx, LDC_IR_WARP_BARRIER,
                  ldc_ptx_has(instruction, "sync")
                      ? ldc_ptx_get(ptx, instruction->operands[instruction->count - 1],
                                    (LdcPtxType){'u', 32})
                      : ldc_ptx_unknown(ptx, ldc_ptx_integer(ptx, 32)));
    else if (g_str_equal(name, "trap"))
        ldc_ptx_stop(ptx);
}

bool ldc_ptx_has_unknown_effect(const LdcPtxInstruction *instruction)
{
    static const char *const readers[] = {"tex", "tld4", "txq", "suld", "suq", "ldmatrix", NULL};
    if (g_strv_contains(readers, instruction->parts[0]) || ldc_ptx_has(instruction, "load"))
        return false;
    for (char **at = instruction->all.begin; at < instruction->all.end; at++)
        if (**at == '[')
            return true;
    return false;
}
