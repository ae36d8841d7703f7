// Describes the kernels of a program in SPIR-V, and lists the files that its debug information
// names.
#include "analyzer/kernels/frontends/compile/frontends.h"
#include "analyzer/kernels/frontends/compile/programs/kernels.h"
#include "analyzer/kernels/frontends/compile/programs/module.h"
#include "analyzer/kernels/frontends/compile/spirv/forms.h"
#include "analyzer/kernels/frontends/compile/spirv/translator.h"
#include "analyzer/kernels/limits.h"
#include "tracepoints/runtimes.h"

#include <gio/gio.h>
#include <llvm-c/DebugInfo.h>

typedef struct {
    json_object *paths;
    size_t first;        // the number of the first of those; the units come before
    GHashTable *numbers; // by a file's node; 0 for a header of the runtime's
} Files;

static size_t number_of(const Files *files, LLVMMetadataRef file)
{
    void *known = NULL;
    if (!file || g_hash_table_lookup_extended(files->numbers, file, NULL, &known))
        return GPOINTER_TO_SIZE(known);
    unsigned length = 0;
    const char *text = LLVMDIFileGetFilename(file, &length);
    g_autofree char *name = g_utf8_make_valid(length ? text : "", length);
    text = LLVMDIFileGetDirectory(file, &length);
    g_autofree char *directory = g_utf8_make_valid(length ? text : "", length);
    g_autofree char *path =
        g_path_is_absolute(directory) ? g_canonicalize_filename(name, directory) : g_strdup(name);
    size_t count = json_object_array_length(files->paths), number = 0;
    if (!trace_file_is_runtime_header(path) && count < LDC_LIMIT_DEBUG_FILES) {
        json_object_array_add(files->paths, json_object_new_string(path));
        number = files->first + count;
    }
    g_hash_table_insert(files->numbers, file, GSIZE_TO_POINTER(number));
    return number;
}

// The innermost line of the program's own, among those that the access is inlined at.
static uint64_t place_of(const void *files, LLVMValueRef access)
{
    for (LLVMMetadataRef at = LLVMInstructionGetDebugLoc(access); at;
         at = LLVMDILocationGetInlinedAt(at)) {
        uint64_t file = number_of(files, LLVMDIScopeGetFile(LLVMDILocationGetScope(at)));
        if (file && LLVMDILocationGetLine(at))
            return file << 32 | LLVMDILocationGetLine(at);
    }
    return 0;
}

static GPtrArray *translate_units(json_object *request, const char *translator, GError **error)
{
    size_t count;
    json_object *list = ldc_json_array(request, "units", &count);
    g_autoptr(GPtrArray) units = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (size_t i = 0; i < MAX(count, 1); i++) {
        json_object *unit = count ? json_object_array_get_idx(list, i) : NULL;
        const char *text = ldc_json_string(unit, "spirv"),
                   *constants = ldc_json_string(unit, "constants");
        if (!text || !constants) {
            g_set_error(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, "the request holds no SPIR-V");
            return NULL;
        }
        size_t size;
        guchar *bytes = g_base64_decode(text, &size);
        g_autoptr(GBytes) module = g_bytes_new_take(bytes, size);
        GBytes *bitcode = ldc_spirv_translate(translator, module, constants, error);
        if (!bitcode)
            return NULL;
        g_ptr_array_add(units, bitcode);
    }
    return g_steal_pointer(&units);
}

static json_object *describe_kernels(LLVMModuleRef module, const Files *files, GError **error)
{
    LdcLanguage language = {.place_of = place_of,
                            .sources = files,
                            .has_address_spaces = true,
                            .is_optimized = ldc_spirv_is_optimized(module)};
    ldc_spirv_rewrite(module);
    if (!ldc_module_flatten(module, error))
        return NULL;
    ldc_spirv_rewrite_flat(module, language.is_optimized);
    return ldc_kernels_describe(&language, module, error);
}

void ldc_spirv_describe(json_object *request, const char *tool, json_object *reply)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) units = translate_units(request, tool, &error);
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    Files files = {ldc_json_add_array(reply, "files"), units ? units->len : 0, numbers};
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef module = units ? ldc_module_link(context, units, &error) : NULL;
    json_object *kernels = module ? describe_kernels(module, &files, &error) : NULL;
    if (kernels)
        json_object_object_add(reply, "kernels", kernels);
    else
        ldc_json_set_string(reply, "error", error->message);
    LLVMContextDispose(context);
}
