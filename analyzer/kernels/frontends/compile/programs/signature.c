// Describes a kernel's parameters from its argument metadata and its debug information, as far as
// it has those.
//
// It relies on how DPC++ wraps and names kernels and their parameters. Known to hold for 2025.3.
#include "analyzer/kernels/frontends/compile/programs/signature.h"

#include "analyzer/kernels/frontends/compile/programs/members.h"
#include "analyzer/kernels/frontends/compile/programs/module.h"
#include "analyzer/kernels/frontends/compile/programs/types.h"
#include "analyzer/kernels/frontends/compile/programs/variables.h"
#include "analyzer/kernels/frontends/compile/slicer/ir.h"
#include "analyzer/values/types.h"
#include "tracepoints/format.h"

#define SYCL_PREFIX "_arg_"

typedef struct {
    LLVMValueRef kernel;
    GHashTable *variables;
    LdcTypeTable types;
    json_object *parameters;
} Signature;

static LLVMValueRef attached(LLVMValueRef kernel, const char *name)
{
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(kernel));
    unsigned kind = LLVMGetMDKindIDInContext(context, name, (unsigned)strlen(name));
    size_t count;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(kernel, &count);
    LLVMValueRef node = NULL;
    for (unsigned i = 0; i < count; i++)
        if (LLVMValueMetadataEntriesGetKind(entries, i) == kind)
            node = LLVMMetadataAsValue(context, LLVMValueMetadataEntriesGetMetadata(entries, i));
    LLVMDisposeValueMetadataEntries(entries);
    return node;
}

static char *argument_string(LLVMValueRef kernel, const char *list, unsigned index)
{
    LLVMValueRef node = attached(kernel, list);
    LLVMValueRef entry =
        node && index < LLVMGetMDNodeNumOperands(node) ? LLVMGetOperand(node, index) : NULL;
    unsigned length = 0;
    const char *text = entry ? LLVMGetMDString(entry, &length) : NULL;
    return g_strndup(length ? text : "", length);
}

// SPIR-V's translator gives some handles as plain pointers, and then only `spelling` tells.
static LdcParameterKind kind_of(LLVMValueRef kernel, unsigned index, const char *spelling)
{
    static const struct {
        const char *target_type, *pattern;
        LdcParameterKind kind;
    } handles[] = {
        {"spirv.Image", "image?d*_t", LDC_PARAMETER_IMAGE},
        {"spirv.Sampler", "sampler_t", LDC_PARAMETER_SAMPLER},
        {"spirv.Pipe", "pipe_?o_t", LDC_PARAMETER_PIPE},
        {"spirv.Queue", "queue_t", LDC_PARAMETER_QUEUE},
    };
    LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(kernel, index));
    for (size_t i = 0; i < G_N_ELEMENTS(handles); i++)
        if (ldc_ir_is_handle_type(type, handles[i].target_type) ||
            (ldc_ir_is_reference(LLVMGetParam(kernel, index)) &&
             g_pattern_match_simple(handles[i].pattern, spelling)))
            return handles[i].kind;
    if (LLVMGetTypeKind(type) != LLVMPointerTypeKind || ldc_ir_struct_parameter(kernel, index))
        return LDC_PARAMETER_VALUE;
    return LLVMGetPointerAddressSpace(type) == LDC_SPACE_LOCAL ? LDC_PARAMETER_LOCAL
                                                               : LDC_PARAMETER_GLOBAL;
}

// The parameter's type in debug information, or NULL.
static LLVMValueRef declared_type(const Signature *signature, unsigned index)
{
    LLVMValueRef kernel = signature->kernel;
    LLVMValueRef variable = g_hash_table_lookup(signature->variables, LLVMGetParam(kernel, index));
    LLVMValueRef listed =
        ldc_type_of_parameter(attached(kernel, "dbg"), index, LLVMCountParams(kernel));
    return listed || !variable ? listed : ldc_type_of_variable(variable);
}

static size_t add_parameter_type(Signature *signature, unsigned index, LdcParameterKind kind,
                                 const char *name)
{
    LdcTypeTable *types = &signature->types;
    LLVMValueRef parameter = LLVMGetParam(signature->kernel, index);
    LLVMValueRef declared = declared_type(signature, index);
    if (kind == LDC_PARAMETER_GLOBAL || kind == LDC_PARAMETER_LOCAL)
        return declared ? ldc_types_add_pointee(types, declared)
                        : ldc_types_add_accessed(types, &parameter, 1);
    if (kind != LDC_PARAMETER_VALUE)
        return ldc_types_add_opaque(types, name, LLVMPointerSize(types->layout));
    LLVMTypeRef type = ldc_ir_struct_parameter(signature->kernel, index);
    type = type ? type : LLVMTypeOf(parameter);
    size_t found = declared ? ldc_types_add_declared(types, declared) : 0;
    // SYCL's compiler passes a struct that has pointers as one of its own, which it does not
    // describe.
    return declared && !g_str_has_prefix(ldc_types_name(types, found), "__generated_") &&
                   ldc_types_size(types, found) == LLVMABISizeOfType(types->layout, type)
               ? found
               : ldc_types_add_compiled(types, type);
}

static bool is_taken(const Signature *signature, const char *name)
{
    for (size_t i = 0; i < json_object_array_length(signature->parameters); i++)
        if (g_strcmp0(ldc_json_string(json_object_array_get_idx(signature->parameters, i), "name"),
                      name) == 0)
            return true;
    return false;
}

// All parameters of one SYCL accessor have its name, so later ones get their index too.
static json_object *add_parameter(const Signature *signature, const char *name)
{
    size_t index = json_object_array_length(signature->parameters);
    g_autofree char *own = !*name                      ? g_strdup_printf("arg%zu", index)
                           : is_taken(signature, name) ? g_strdup_printf("%s_%zu", name, index)
                                                       : g_strdup(name);
    json_object *entry = ldc_json_append_object(signature->parameters);
    ldc_json_set_string(entry, "name", own);
    return entry;
}

static char *name_parameter(const Signature *signature, unsigned index)
{
    LLVMValueRef variable =
        g_hash_table_lookup(signature->variables, LLVMGetParam(signature->kernel, index));
    g_autofree char *listed = argument_string(signature->kernel, "kernel_arg_name", index);
    const char *own = LLVMGetValueName2(LLVMGetParam(signature->kernel, index), &(size_t){0});
    g_autofree char *name = *listed    ? g_steal_pointer(&listed)
                            : variable ? ldc_variable_name(variable)
                                       : g_utf8_make_valid(own, -1);
    return g_strdup(name + (g_str_has_prefix(name, SYCL_PREFIX) ? strlen(SYCL_PREFIX) : 0));
}

static char *spell(LLVMValueRef parameter, LdcParameterKind kind, const char *qualifiers,
                   const char *type)
{
    bool constant = kind == LDC_PARAMETER_GLOBAL &&
                    LLVMGetPointerAddressSpace(LLVMTypeOf(parameter)) == LDC_SPACE_CONSTANT;
    const char *constness = strstr(qualifiers, "const") ? "const " : "";
    return g_strconcat(kind == LDC_PARAMETER_LOCAL ? "local " : "",
                       kind == LDC_PARAMETER_PIPE ? "pipe " : "",
                       constant ? "constant " : constness,
                       strstr(qualifiers, "volatile") ? "volatile " : "", type, NULL);
}

static void describe_parameter(Signature *signature, unsigned index, bool is_translated)
{
    LLVMValueRef kernel = signature->kernel;
    g_autofree char *name = name_parameter(signature, index);
    g_autofree char *type = argument_string(kernel, "kernel_arg_type", index);
    g_autofree char *qualifiers = argument_string(kernel, "kernel_arg_type_qual", index);
    g_autofree char *access = argument_string(kernel, "kernel_arg_access_qual", index);
    LdcParameterKind kind = kind_of(kernel, index, type);
    size_t entry_of_type = add_parameter_type(signature, index, kind, type);
    // The translator's own spelling is a guess from the code.
    g_autofree char *found =
        g_strconcat(ldc_types_name(&signature->types, entry_of_type),
                    kind == LDC_PARAMETER_GLOBAL || kind == LDC_PARAMETER_LOCAL ? "*" : "", NULL);
    g_autofree char *spelling =
        spell(LLVMGetParam(kernel, index), kind, is_translated ? "" : qualifiers,
              is_translated ? found : type);

    json_object *entry = add_parameter(signature, name);
    ldc_json_set_size(entry, "kind", kind);
    ldc_json_set_string(entry, "spelling", spelling);
    ldc_json_set_size(entry, "type", entry_of_type);
    ldc_json_set_flag(entry, "restrict", strstr(qualifiers, "restrict"));
    ldc_json_set_flag(entry, "readable", kind == LDC_PARAMETER_IMAGE && strstr(access, "read"));
    ldc_json_set_flag(entry, "writable", kind == LDC_PARAMETER_IMAGE && strstr(access, "write"));
}

// A member is "holder.field", or "holder.at8" where its name is not known.
static void describe_member(Signature *signature, const LdcStructPointer *member)
{
    json_object *holder = json_object_array_get_idx(signature->parameters, member->parameter);
    g_autoptr(GString) name = g_string_new(ldc_json_string(holder, "name"));
    LLVMValueRef declared =
        ldc_type_find_pointer(declared_type(signature, member->parameter), member->offset, name);
    if (!declared)
        g_string_append_printf(name, ".at%u", member->offset);
    size_t type = declared ? ldc_types_add_pointee(&signature->types, declared)
                           : ldc_types_add_accessed(&signature->types,
                                                    (const LLVMValueRef *)member->loads->pdata,
                                                    member->loads->len);
    g_autofree char *spelling = g_strconcat(ldc_types_name(&signature->types, type), "*", NULL);
    json_object *entry = add_parameter(signature, name->str);
    ldc_json_set_size(entry, "kind", LDC_PARAMETER_GLOBAL);
    ldc_json_set_string(entry, "spelling", spelling);
    ldc_json_set_size(entry, "type", type);
    ldc_json_set_size(entry, "place", TRACE_MEMBER_PLACE(member->parameter, member->offset));
}

bool ldc_signature_describe(LLVMValueRef kernel, GHashTable *variables, const GArray *members,
                            json_object *description)
{
    LLVMModuleRef module = LLVMGetGlobalParent(kernel);
    bool is_translated = ldc_module_is_translated(module);
    if (!is_translated && !attached(kernel, "kernel_arg_name"))
        return false;
    g_autoptr(GHashTable) indices = g_hash_table_new(NULL, NULL);
    Signature signature = {
        kernel,
        variables,
        {ldc_json_add_array(description, "types"), indices, LLVMGetModuleDataLayout(module)},
        ldc_json_add_array(description, "parameters")};
    for (unsigned i = 0; i < LLVMCountParams(kernel); i++)
        describe_parameter(&signature, i, is_translated);
    for (guint i = 0; i < members->len; i++)
        describe_member(&signature, &g_array_index(members, LdcStructPointer, i));
    return true;
}
