// Gives each kernel its signature, its slice and its body.
#include "analyzer/kernels/frontends/compile/programs/kernels.h"

#include "analyzer/kernels/frontends/compile/lowering/body.h"
#include "analyzer/kernels/frontends/compile/programs/members.h"
#include "analyzer/kernels/frontends/compile/programs/module.h"
#include "analyzer/kernels/frontends/compile/programs/signature.h"
#include "analyzer/kernels/frontends/compile/programs/variables.h"
#include "analyzer/kernels/limits.h"

#include <gio/gio.h>

static bool describe_kernel(const LdcLanguage *language, LLVMValueRef kernel, json_object *kernels,
                            GHashTable *variables, size_t *room, GError **error)
{
    const char *name = LLVMGetValueName2(kernel, &(size_t){0});
    if (LLVMCountParams(kernel) > LDC_LIMIT_PARAMETERS) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                    "kernel '%s' has more than %d parameters", name, LDC_LIMIT_PARAMETERS);
        return false;
    }
    g_autoptr(json_object) description = json_object_new_object();
    ldc_json_set_string(description, "name", name);
    g_autoptr(GArray) members = ldc_members_find(kernel);
    if (ldc_signature_describe(kernel, variables, members, description)) {
        kernel = ldc_members_make_parameters(kernel, members);
        ldc_slice_describe(language, kernel, description);
        if (!ldc_json_string(description, "unanalyzed"))
            ldc_body_describe(language, kernel, description, room);
        json_object_array_add(kernels, g_steal_pointer(&description));
    }
    return true;
}

// The arrays of integers that a kernel keeps in memory.
static unsigned count_integer_arrays(LLVMValueRef kernel)
{
    unsigned count = 0;
    for (LLVMValueRef variable = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(kernel)); variable;
         variable = LLVMGetNextInstruction(variable)) {
        LLVMTypeRef type = LLVMIsAAllocaInst(variable) ? LLVMGetAllocatedType(variable) : NULL;
        count += type && LLVMGetTypeKind(type) == LLVMArrayTypeKind &&
                 LLVMGetTypeKind(LLVMGetElementType(type)) == LLVMIntegerTypeKind;
    }
    return count;
}

// A slice knows nothing of a private array that a loop indexes, and such arrays often hold indices
// or bounds tests. Unrolling lifts them out of memory. The bodies must keep them, so it comes last.
static void slice_unrolled(const LdcLanguage *language, LLVMModuleRef module, json_object *kernels)
{
    size_t count = json_object_array_length(kernels);
    g_autofree LLVMValueRef *functions = g_new(LLVMValueRef, count);
    g_autofree unsigned *arrays = g_new(unsigned, count);
    bool has_arrays = false;
    for (size_t i = 0; i < count; i++) {
        json_object *kernel = json_object_array_get_idx(kernels, i);
        functions[i] = LLVMGetNamedFunction(module, ldc_json_string(kernel, "name"));
        arrays[i] = ldc_json_string(kernel, "unanalyzed") ? 0 : count_integer_arrays(functions[i]);
        has_arrays |= arrays[i] > 0;
    }
    if (!has_arrays || !ldc_module_unroll(module))
        return;
    for (size_t i = 0; i < count; i++) {
        if (!arrays[i] || count_integer_arrays(functions[i]) >= arrays[i])
            continue;
        g_autoptr(json_object) unrolled = json_object_new_object();
        ldc_slice_describe(language, functions[i], unrolled);
        json_object *slice = json_object_object_get(unrolled, "slice");
        if (slice)
            json_object_object_add(json_object_array_get_idx(kernels, i), "slice",
                                   json_object_get(slice));
    }
}

json_object *ldc_kernels_describe(const LdcLanguage *language, LLVMModuleRef module, GError **error)
{
    // Listed first, as a kernel with members is replaced by a new function.
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function))
        if (ldc_function_is_kernel(function))
            g_ptr_array_add(functions, function);
    g_autoptr(GHashTable) variables = ldc_variables_find(module);
    g_autoptr(json_object) kernels = json_object_new_array();
    size_t room = LDC_LIMIT_PROGRAM_INSTRUCTIONS;
    for (guint i = 0; i < functions->len; i++)
        if (!describe_kernel(language, functions->pdata[i], kernels, variables, &room, error))
            return NULL;
    slice_unrolled(language, module, kernels);
    return g_steal_pointer(&kernels);
}
