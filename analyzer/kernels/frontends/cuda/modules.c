// Finds the kernels of CUDA modules, each when it is first asked for, and remembers them.
#include "analyzer/kernels/frontends/compiler.h"
#include "analyzer/kernels/frontends/cuda/prototype.h"
#include "analyzer/kernels/frontends/cuda/ptx.h"
#include "analyzer/kernels/frontends/cuda/triton.h"
#include "analyzer/kernels/frontends/reply.h"
#include "analyzer/kernels/limits.h"
#include "tracepoints/format.h"

typedef struct {
    LdcCode *code;
    LdcPtxModule *ptx;
    const char *reason; // why there is no PTX
    bool is_tritons;
    GHashTable *names; // of parameters, by symbol
} Module;

typedef struct {
    GHashTable *by_contents;
    GHashTable *by_address; // avoids hashing a large image again for each of its kernels
} Modules;

static void module_free(void *data)
{
    Module *module = data;
    ldc_code_unref(module->code);
    ldc_ptx_module_free(module->ptx);
    g_clear_pointer(&module->names, g_hash_table_unref);
    g_free(module);
}

static void *modules_new(void)
{
    Modules *modules = g_new(Modules, 1);
    modules->by_contents = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                                 (GDestroyNotify)g_bytes_unref, module_free);
    modules->by_address = g_hash_table_new_full(NULL, NULL, (GDestroyNotify)g_bytes_unref, NULL);
    return modules;
}

static void modules_free(void *data)
{
    Modules *modules = data;
    g_hash_table_unref(modules->by_address);
    g_hash_table_unref(modules->by_contents);
    g_free(modules);
}

static Module *module_new(GBytes *image, unsigned architecture)
{
    Module *module = g_new0(Module, 1);
    module->code = ldc_code_new_empty();
    ldc_code_add_file(module->code, NULL, NULL);
    char *text = ldc_cuda_image_read_ptx(image, architecture, &module->reason);
    if (text) {
        module->ptx = ldc_ptx_module_new(text);
        module->is_tritons = ldc_triton_has_made(text);
        module->names = ldc_ptx_module_read_names(module->ptx);
        for (unsigned i = 1; i < module->ptx->files->len; i++)
            ldc_code_add_file(module->code, module->ptx->files->pdata[i], NULL);
    }
    return module;
}

static Module *find_module(LdcCompiler *compiler, GBytes *image, unsigned architecture)
{
    static const LdcCacheKind module_cache = {modules_new, modules_free};
    Modules *modules = ldc_compiler_cache(compiler, &module_cache);
    Module *module = g_hash_table_lookup(modules->by_address, image);
    if (module)
        return module;
    g_autoptr(GBytes) contents = image ? g_bytes_ref(image) : g_bytes_new_static("", 0);
    module = g_hash_table_lookup(modules->by_contents, contents);
    if (!module) {
        module = module_new(image, architecture);
        g_hash_table_insert(modules->by_contents, g_bytes_ref(contents), module);
    }
    g_hash_table_insert(modules->by_address, image ? g_bytes_ref(image) : NULL, module);
    return module;
}

static void name_parameters(const Module *module, LdcKernelCode *kernel, const char *symbol)
{
    const GPtrArray *names = g_hash_table_lookup(module->names, symbol);
    for (size_t i = 0; names && names->len == kernel->parameter_count && i < names->len; i++)
        if (*(const char *)names->pdata[i])
            kernel->parameters[i].name = ldc_code_keep_string(module->code, names->pdata[i]);
}

// The member at byte 8 of `problem` is `problem.at8`.
static void add_members(LdcKernelCode *kernel, const LdcCudaKernel *wanted)
{
    size_t count = wanted->count + wanted->member_count;
    LdcParameter *parameters = ldc_code_allocate(kernel->code, count + 1, sizeof *parameters);
    for (size_t i = 0; i < wanted->count; i++)
        parameters[i] = kernel->parameters[i];
    for (size_t i = 0; i < wanted->member_count; i++) {
        LdcHiddenPointer member = wanted->members[i];
        g_autofree char *name =
            member.variable
                ? ldc_demangle(member.variable)
                : g_strdup_printf("%s.at%u", parameters[TRACE_PLACE_INDEX(member.place)].name,
                                  TRACE_PLACE_OFFSET(member.place));
        parameters[wanted->count + i].name = ldc_code_keep_string(kernel->code, name);
        parameters[wanted->count + i].place = member.place;
        ldc_cuda_set_type(kernel->code, &parameters[wanted->count + i], "void*", sizeof(uint64_t));
    }
    kernel->parameters = parameters;
    kernel->parameter_count = count;
}

static void describe_parameters(json_object *request, const LdcKernelCode *kernel,
                                const LdcCudaKernel *wanted, bool is_typed)
{
    json_object *size_list = ldc_json_add_array(request, "sizes"),
                *members = ldc_json_add_array(request, "members");
    for (size_t i = 0; i < wanted->count; i++)
        json_object_array_add(size_list, json_object_new_uint64(wanted->sizes[i]));
    for (const LdcHiddenPointer *member = wanted->members;
         member != wanted->members + wanted->member_count; member++) {
        json_object *description = ldc_json_append_object(members);
        if (member->variable) {
            ldc_json_set_string(description, "variable", member->variable);
        } else {
            ldc_json_set_size(description, "parameter", TRACE_PLACE_INDEX(member->place));
            ldc_json_set_size(description, "offset", TRACE_PLACE_OFFSET(member->place));
        }
    }
    if (!is_typed)
        return;
    json_object *pointers = ldc_json_add_array(request, "pointers");
    json_object *struct_pointers = ldc_json_add_array(request, "struct_pointers");
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        bool is_pointer = kernel->parameters[i].kind == LDC_PARAMETER_GLOBAL;
        bool is_opaque = kernel->parameters[i].type->kind == LDC_TYPE_OPAQUE;
        json_object_array_add(pointers, json_object_new_boolean(is_pointer));
        json_object_array_add(struct_pointers, json_object_new_boolean(is_pointer && is_opaque));
    }
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

// The module's index owns the names.
static void keep_variables(LdcKernelCode *kernel, GHashTable *names)
{
    guint count;
    g_autofree void **list = g_hash_table_get_keys_as_array(names, &count);
    qsort((void *)list, count, sizeof *list, compare_names);
    kernel->variables = memcpy(ldc_code_allocate(kernel->code, count + 1, sizeof *list),
                               (void *)list, count * sizeof *list);
}

// Returns why the kernel has no slice, or NULL.
static const char *analyze(LdcCompiler *compiler, const Module *module, LdcKernelCode *kernel,
                           const LdcCudaKernel *wanted, bool is_typed)
{
    if (kernel->parameter_count > LDC_LIMIT_PARAMETERS)
        return "it has too many parameters";
    g_autoptr(json_object) request = json_object_new_object();
    g_autoptr(GHashTable) variables = g_hash_table_new(NULL, NULL);
    const char *reason = ldc_ptx_module_cut(module->ptx, wanted->symbol,
                                            ldc_json_add_array(request, "functions"), variables);
    if (reason)
        return reason;
    keep_variables(kernel, variables);
    ldc_json_set_size(request, "file_count", module->code->files->len);
    ldc_json_set_flag(request, "ends_at_wait", wanted->ends_at_wait);
    ldc_json_set_flag(request, "is_opencl", wanted->is_opencl);
    describe_parameters(request, kernel, wanted, is_typed);
    size_t length, count;
    const char *text = ldc_json_text(request, &length);
    g_autoptr(GError) error = NULL;
    g_autoptr(json_object) reply =
        ldc_compiler_ask(compiler, LDC_LANGUAGE_PTX, NULL, text, length, &error);
    if (!reply)
        return ldc_code_keep_string(module->code, error->message);

    json_object *spellings = ldc_json_array(reply, "spellings", &count);
    for (size_t i = 0; i < MIN(count, kernel->parameter_count); i++) {
        const char *spelling = json_object_get_string(json_object_array_get_idx(spellings, i));
        if (spelling)
            ldc_cuda_set_type(module->code, &kernel->parameters[i], spelling,
                              i < wanted->count ? wanted->sizes[i] : sizeof(uint64_t));
    }
    reason = ldc_code_keep_string(module->code, ldc_json_string(reply, "unanalyzed"));
    if (!reason)
        kernel->slice = ldc_slice_read(kernel, ldc_json_member(reply, "slice", json_type_object));
    if (kernel->slice)
        kernel->body = ldc_body_read(kernel, ldc_json_member(reply, "body", json_type_object));
    return reason || kernel->slice ? reason : "ldchecker-compile gave no valid answer";
}

static LdcKernelCode *find_kernel(LdcCompiler *compiler, const Module *module,
                                  const LdcCudaKernel *wanted)
{
    g_autoptr(GString) key = g_string_new(wanted->ends_at_wait ? "opening "
                                          : wanted->is_opencl  ? "opencl "
                                                               : "");
    for (size_t i = 0; i < wanted->count; i++)
        g_string_append_printf(key, "%" G_GUINT64_FORMAT ",", wanted->sizes[i]);
    for (size_t i = 0; i < wanted->member_count; i++)
        g_string_append_printf(key, "+%u:%s,", wanted->members[i].place,
                               wanted->members[i].variable ? wanted->members[i].variable : "");
    g_string_append_printf(key, " %s", wanted->symbol);
    LdcKernelCode *kernel = ldc_code_find_kernel(module->code, key->str);
    if (kernel)
        return kernel;
    kernel = ldc_code_add_kernel(module->code, key->str);
    bool is_typed = ldc_cuda_read_prototype(kernel, wanted->symbol, wanted->sizes, wanted->count);
    if (module->ptx) {
        name_parameters(module, kernel, wanted->symbol);
        ldc_ptx_module_read_shape(module->ptx, wanted->symbol, kernel->block, kernel->cluster);
    }
    add_members(kernel, wanted);
    kernel->unanalyzed =
        module->ptx ? analyze(compiler, module, kernel, wanted, is_typed) : module->reason;
    kernel->is_tiled = module->is_tritons && !wanted->is_opencl;
    if (kernel->is_tiled)
        ldc_triton_describe_parameters(kernel, module->ptx->text, wanted->sizes, wanted->count);
    return kernel;
}

LdcKernelCode *ldc_compiler_find_cuda_kernel(LdcCompiler *compiler, const LdcCudaKernel *wanted)
{
    return find_kernel(compiler, find_module(compiler, wanted->image, wanted->architecture),
                       wanted);
}

LdcKernelCode *ldc_compiler_find_ptx_kernel(LdcCompiler *compiler, GBytes *binary, const char *name)
{
    const Module *module = find_module(compiler, binary, 0);
    g_autoptr(GArray) sizes = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GArray) locals = g_array_new(false, false, sizeof(guint));
    if (!module->ptx || !ldc_ptx_module_read_parameters(module->ptx, name, sizes, locals))
        return NULL;
    LdcKernelCode *kernel = find_kernel(
        compiler, module,
        &(LdcCudaKernel){
            .symbol = name, (const uint64_t *)sizes->data, sizes->len, .is_opencl = true});
    for (guint i = 0; i < locals->len; i++) {
        LdcParameter *parameter = &kernel->parameters[g_array_index(locals, guint, i)];
        parameter->kind = LDC_PARAMETER_LOCAL;
        parameter->spelling = "local void*";
    }
    return kernel->unanalyzed ? NULL : kernel;
}
