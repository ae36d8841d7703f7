// Reads the calls of llvm.dbg.value and llvm.dbg.declare. SYCL's compiler drops the parameters that
// a kernel does not use, so a parameter's place in the signature does not tell which it is.
#include "analyzer/kernels/frontends/compile/programs/variables.h"

#include "analyzer/kernels/frontends/compile/slicer/ir.h"

#include <llvm-c/DebugInfo.h>

char *ldc_variable_name(LLVMValueRef variable)
{
    enum { NAME_OPERAND = 1 };
    LLVMValueRef name = LLVMGetOperand(variable, NAME_OPERAND);
    unsigned length = 0;
    const char *text = name ? LLVMGetMDString(name, &length) : NULL;
    return g_strndup(length ? text : "", length);
}

static void take_call(GHashTable *variables, LLVMValueRef call)
{
    LLVMValueRef wrapped = LLVMGetOperand(call, 0), variable = LLVMGetOperand(call, 1);
    if (!LLVMIsAValueAsMetadata(wrapped))
        return;
    LLVMValueRef value = ldc_ir_strip_casts(LLVMGetOperand(wrapped, 0));
    if (LLVMIsAArgument(value) && !g_hash_table_contains(variables, value) &&
        LLVMDIVariableGetScope(LLVMValueAsMetadata(variable)) ==
            LLVMGetSubprogram(LLVMGetParamParent(value))) {
        g_hash_table_insert(variables, value, variable);
    } else if (LLVMIsAAllocaInst(value) && LLVMIsADbgDeclareInst(call) &&
               !*LLVMGetValueName2(value, &(size_t){0})) {
        g_autofree char *name = ldc_variable_name(variable);
        // LLVM tells equal names apart by a number at their end, which the dot keeps out of it.
        g_autofree char *dotted = g_strconcat(name, ".", NULL);
        LLVMSetValueName2(value, dotted, strlen(dotted));
    }
}

// LLVM 19 and 20 keep such calls in another form. Later versions cannot give them as calls.
static void keep_as_calls(LLVMModuleRef module, bool as_calls)
{
#if LLVM_VERSION_MAJOR == 19 || LLVM_VERSION_MAJOR == 20
    LLVMSetIsNewDbgInfoFormat(module, !as_calls);
#else
    (void)module, (void)as_calls;
#endif
}

GHashTable *ldc_variables_find(LLVMModuleRef module)
{
    GHashTable *variables = g_hash_table_new(NULL, NULL);
    keep_as_calls(module, true);
    g_autoptr(GPtrArray) all = ldc_ir_list_instructions(module);
    for (guint i = 0; i < all->len; i++)
        if (LLVMIsADbgVariableIntrinsic(all->pdata[i]))
            take_call(variables, all->pdata[i]);
    keep_as_calls(module, false);
    return variables;
}
