// Builds one CUDA kernel in LLVM's form from its PTX, and slices it as an OpenCL kernel is.
#include "analyzer/kernels/frontends/compile/frontends.h"
#include "analyzer/kernels/frontends/compile/lowering/body.h"
#include "analyzer/kernels/frontends/compile/ptx/translator.h"
#include "analyzer/kernels/frontends/compile/slicer/slice.h"
#include "analyzer/kernels/limits.h"

#include <llvm-c/Analysis.h>

GPtrArray *ldc_ptx_list_instructions(const LdcPtx *ptx)
{
    GPtrArray *list = g_ptr_array_new();
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(ptx->kernel); block;
         block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
            g_ptr_array_add(list, at);
    return list;
}

// The parameters that are loaded into a register that is then made a global address.
static GHashTable *find_address_parameters(char **tokens)
{
    g_autoptr(GHashTable) loaded = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTable *found = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **at = tokens; at[0] && at[1] && at[2] && at[3] && at[4]; at++) {
        if (g_str_has_prefix(*at, "ld.param"))
            g_hash_table_insert(loaded, at[1], at[4]);
        else if (g_str_has_prefix(*at, "cvta.to.global") && g_hash_table_contains(loaded, at[3]))
            g_hash_table_add(found, g_hash_table_lookup(loaded, at[3]));
    }
    return found;
}

// Guesses a parameter's C type. PTX declares every integer as unsigned, and one of 64 bits may be a
// pointer that is only passed on.
static const char *spell(const LdcPtxVariable *parameter)
{
    if (parameter->is_pointer)
        return "void*";
    if (parameter->type.kind == 'f' && !parameter->is_array)
        return parameter->size == 4 ? "float" : "double";
    if (parameter->is_array || parameter->size > 4 || parameter->type.kind == 'x')
        return "bytes";
    return parameter->size == 4 ? "int" : parameter->size == 2 ? "short" : "char";
}

// Decides which parameters are pointers. Without "pointers" in the request that is inferred from
// the PTX, and the inferred types are added to the reply.
static bool classify(GArray *parameters, char **entry, json_object *request, json_object *reply)
{
    size_t count, ignored;
    json_object *sizes = ldc_json_array(request, "sizes", &count),
                *pointers = ldc_json_array(request, "pointers", &ignored);
    if (count != parameters->len)
        return false;
    g_autoptr(GHashTable) addresses = find_address_parameters(entry);
    g_autoptr(json_object) spellings = json_object_new_array();
    for (size_t i = 0; i < count; i++) {
        LdcPtxVariable *parameter = &g_array_index(parameters, LdcPtxVariable, i);
        if (parameter->size != json_object_get_uint64(json_object_array_get_idx(sizes, i)))
            return false;
        parameter->is_pointer =
            pointers
                ? json_object_get_boolean(json_object_array_get_idx(pointers, i))
                : parameter->size == 8 && !parameter->is_array &&
                      (parameter->is_pointer || g_hash_table_contains(addresses, parameter->name));
        json_object_array_add(spellings,
                              pointers ? NULL : json_object_new_string(spell(parameter)));
    }
    size_t members;
    ldc_json_array(request, "members", &members);
    for (size_t i = 0; i < members; i++)
        json_object_array_add(spellings, json_object_new_string("void*"));
    json_object_object_add(reply, "spellings", g_steal_pointer(&spellings));
    return true;
}

// PTX loads a parameter from memory, so each value is passed as a struct of bytes.
static void begin_kernel(LdcPtx *ptx, const GArray *parameters)
{
    LLVMTypeRef byte = ldc_ptx_integer(ptx, 8), word = ldc_ptx_integer(ptx, 64);
    ptx->elsewhere = LLVMAddGlobal(ptx->module, byte, LDC_IR_ELSEWHERE);
    ptx->variables = LLVMAddGlobal(ptx->module, byte, "variables");
    unsigned count =
        parameters->len + (ptx->members ? (unsigned)json_object_array_length(ptx->members) : 0);
    g_autofree LLVMTypeRef *types = g_new(LLVMTypeRef, count + 1);
    for (unsigned i = 0; i < count; i++)
        types[i] = i < parameters->len && g_array_index(parameters, LdcPtxVariable, i).is_shared
                       ? LLVMPointerTypeInContext(ptx->context, LDC_SPACE_LOCAL)
                       : LLVMTypeOf(ptx->elsewhere);
    ptx->kernel =
        LLVMAddFunction(ptx->module, "kernel",
                        LLVMFunctionType(LLVMVoidTypeInContext(ptx->context), types, count, false));
    for (unsigned i = parameters->len; i < count; i++) {
        const char *variable = ldc_json_string(
            json_object_array_get_idx(ptx->members, i - parameters->len), "variable");
        if (variable)
            g_hash_table_insert(ptx->globals, (char *)variable, LLVMGetParam(ptx->kernel, i));
    }
    LLVMPositionBuilderAtEnd(ptx->builder, ldc_ptx_new_block(ptx));
    LLVMBasicBlockRef body = ldc_ptx_new_block(ptx);
    LLVMBuildBr(ptx->builder, body);
    LLVMPositionBuilderAtEnd(ptx->builder, body);
    for (unsigned i = 0; i < parameters->len; i++) {
        const LdcPtxVariable *parameter = &g_array_index(parameters, LdcPtxVariable, i);
        LLVMValueRef argument = LLVMGetParam(ptx->kernel, i), variable = argument;
        if (parameter->is_pointer) {
            variable = ldc_ptx_allocate(ptx, word);
            LLVMBuildStore(ptx->builder, LLVMBuildPtrToInt(ptx->builder, argument, word, ""),
                           variable);
        } else {
            unsigned kind = LLVMGetEnumAttributeKindForName("byval", strlen("byval"));
            LLVMAddAttributeAtIndex(
                ptx->kernel, i + 1,
                LLVMCreateTypeAttribute(ptx->context, kind, LLVMArrayType2(byte, parameter->size)));
        }
        g_hash_table_insert(ptx->scope->parameters, (char *)parameter->name, variable);
    }
}

// None of the passes adds, moves or merges an access to a parameter's memory.
static bool simplify(LdcPtx *ptx)
{
    if (LLVMVerifyFunction(ptx->kernel, LLVMReturnStatusAction) ||
        !ldc_ir_run_passes(ptx->module, "function(sccp,sroa<preserve-cfg>,instsimplify,adce)",
                           NULL))
        return false;
    if (ptx->members && json_object_array_length(ptx->members)) {
        ldc_ptx_use_members(ptx);
        if (!ldc_ir_run_passes(ptx->module, "function(instsimplify,adce)", NULL))
            return false;
    }
    if (ptx->is_whole) {
        ldc_ptx_mark_early_loads(ptx);
        return ldc_ir_run_passes(ptx->module, "function(" LDC_IR_LOWER_SWITCH ")", NULL);
    }
    ldc_ptx_find_remainders(ptx);
    ldc_ptx_count_loops(ptx);
    ldc_ptx_recover_pointers(ptx);
    if (LLVMVerifyFunction(ptx->kernel, LLVMReturnStatusAction) ||
        !ldc_ir_run_passes(ptx->module,
                           "function(adce," LDC_IR_LOWER_SWITCH ",fix-irreducible,loop-simplify)",
                           NULL))
        return false;
    ldc_ptx_mark_early_loads(ptx);
    return ldc_ir_run_passes(ptx->module, "function(lcssa)", NULL);
}

// Infers `float*` and `double*` from a pointer's accesses. Integer accesses prove nothing, as nvcc
// also copies floats as integers.
static void spell_float_pointers(const LdcPtx *ptx, json_object *spellings)
{
    g_autoptr(GPtrArray) instructions = ldc_ptx_list_instructions(ptx);
    g_autoptr(GHashTable) sizes = g_hash_table_new(NULL, NULL); // as bits, by pointer
    for (unsigned i = 0; i < instructions->len; i++) {
        LLVMValueRef access = instructions->pdata[i];
        bool stores = LLVMIsAStoreInst(access);
        if (!stores && !LLVMIsALoadInst(access))
            continue;
        LLVMValueRef pointer = LLVMGetOperand(access, stores);
        while (LLVMIsAGetElementPtrInst(pointer))
            pointer = LLVMGetOperand(pointer, 0);
        unsigned precision =
            ldc_ir_precision(LLVMTypeOf(stores ? LLVMGetOperand(access, 0) : access));
        precision = GPOINTER_TO_UINT(g_hash_table_lookup(sizes, pointer)) | MAX(precision, 1);
        g_hash_table_insert(sizes, pointer, GUINT_TO_POINTER(precision));
    }
    for (unsigned i = 0; i < LLVMCountParams(ptx->kernel); i++) {
        unsigned precision =
            GPOINTER_TO_UINT(g_hash_table_lookup(sizes, LLVMGetParam(ptx->kernel, i)));
        if ((precision == 32 || precision == 64) && !ldc_ir_struct_parameter(ptx->kernel, i) &&
            json_object_array_get_idx(spellings, i))
            json_object_array_put_idx(
                spellings, i, json_object_new_string(precision == 32 ? "float*" : "double*"));
    }
}

static void translate(LdcPtx *ptx, char **entry, json_object *request, json_object *reply)
{
    char **list = entry && entry[0] && entry[1] ? entry + 2 : NULL;
    g_autoptr(GArray) parameters = list ? ldc_ptx_read_variables(&list) : NULL;
    if (!parameters || !classify(parameters, entry, request, reply)) {
        ptx->failure = "its PTX has other parameters than its launch";
        return;
    }
    LdcPtxScope scope;
    ldc_ptx_enter(ptx, &scope, NULL);
    begin_kernel(ptx, parameters);
    // The module's shared variables come among its functions.
    size_t count;
    json_object *definitions = ldc_json_array(request, "functions", &count);
    for (size_t i = 0; ptx->is_whole && i < count; i++) {
        const char *name = ldc_json_string(json_object_array_get_idx(definitions, i), "name");
        char **tokens = name ? g_hash_table_lookup(ptx->functions, name) : NULL;
        if (tokens)
            ldc_ptx_declare_variable(ptx, (LdcPtxTokens){tokens, ldc_ptx_find(tokens, ";")});
    }
    ldc_ptx_translate_body(ptx, entry);
    ldc_ptx_leave(ptx);
    LLVMBuildRetVoid(ptx->builder);
    if (!ptx->failure && !simplify(ptx))
        ptx->failure = "its PTX is malformed";
    json_object *spellings = ldc_json_member(reply, "spellings", json_type_array);
    if (!ptx->failure && spellings)
        spell_float_pointers(ptx, spellings);
}

// Adds the slice to `reply`, or with `is_whole` the body.
static void describe(GHashTable *functions, char **entry, json_object *request, json_object *reply,
                     bool is_whole)
{
    static const LdcLanguage language = {.place_of = ldc_ptx_place_of,
                                         .is_optimized = true,
                                         .volatile_is_atomic = true,
                                         .warp_size = 32};
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) arrays = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) globals = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    LdcPtx ptx = {.context = LLVMContextCreate(),
                  .functions = functions,
                  .calls = calls,
                  .places = places,
                  .struct_pointers = ldc_json_member(request, "struct_pointers", json_type_array),
                  .members = ldc_json_member(request, "members", json_type_array),
                  .globals = globals,
                  .is_opencl = ldc_json_flag(request, "is_opencl"),
                  .ends_at_wait = ldc_json_flag(request, "ends_at_wait"),
                  .file_count = ldc_json_size(request, "file_count"),
                  .room = LDC_LIMIT_PTX_TOKENS,
                  .is_whole = is_whole,
                  .arrays = arrays};
    ptx.module = LLVMModuleCreateWithNameInContext("", ptx.context);
    ptx.builder = LLVMCreateBuilderInContext(ptx.context);
    g_autoptr(json_object) ignored = json_object_new_object();
    translate(&ptx, entry, request, is_whole ? ignored : reply);
    if (!ptx.failure && is_whole)
        ldc_body_describe(&language, ptx.kernel, reply, &(size_t){LDC_LIMIT_PROGRAM_INSTRUCTIONS});
    else if (!ptx.failure)
        ldc_slice_describe(&language, ptx.kernel, reply);
    else if (!is_whole)
        ldc_json_set_string(reply, "unanalyzed", ptx.failure);
    json_object *slice = ldc_json_member(reply, "slice", json_type_object);
    if (slice) {
        ldc_json_set_flag(slice, "fences_device", ptx.fences_device);
        ldc_json_set_flag(slice, "fences_system", ptx.fences_system);
        ldc_json_set_flag(slice, "traps", ptx.traps);
        ldc_json_set_flag(slice, "triggers", ptx.triggers);
    }
    LLVMDisposeBuilder(ptx.builder);
    LLVMContextDispose(ptx.context);
}

void ldc_ptx_describe(json_object *request, const char *tool, json_object *reply)
{
    (void)tool;
    g_autoptr(GHashTable) functions =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_strfreev);
    size_t count;
    json_object *list = ldc_json_array(request, "functions", &count);
    char **entry = NULL;
    for (size_t i = 0; i < count; i++) {
        json_object *function = json_object_array_get_idx(list, i);
        const char *name = ldc_json_string(function, "name"),
                   *text = ldc_json_string(function, "tokens");
        if (!name || !text || g_hash_table_contains(functions, name))
            continue;
        char **tokens = g_strsplit_set(text, " ", -1);
        g_hash_table_insert(functions, (char *)name, tokens);
        entry = entry ? entry : tokens;
    }
    describe(functions, entry, request, reply, false);
    if (!ldc_json_string(reply, "unanalyzed") && !ldc_json_flag(request, "ends_at_wait"))
        describe(functions, entry, request, reply, true);
}
