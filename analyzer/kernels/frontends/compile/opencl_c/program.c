// Describes the kernels of a program in OpenCL C, and gives up on those that differ between
// drivers.
//
// Where a directive names a driver's macro, the program is compiled again with it. A kernel whose
// slice changes is unanalyzed. So are all kernels if that compilation fails, or if the macro's
// value is tested with == or !=.
#include "analyzer/kernels/frontends/compile/frontends.h"
#include "analyzer/kernels/frontends/compile/opencl_c/clang.h"
#include "analyzer/kernels/frontends/compile/opencl_c/macros.h"
#include "analyzer/kernels/frontends/compile/programs/kernels.h"
#include "analyzer/kernels/frontends/compile/programs/module.h"
#include "analyzer/kernels/limits.h"

#include <gio/gio.h>

static int64_t file_of(const LdcRequest *request, LLVMValueRef instruction)
{
    unsigned length = 0;
    const char *text = LLVMGetDebugLocFilename(instruction, &length);
    g_autofree char *name = g_strndup(length ? text : "", length);
    text = LLVMGetDebugLocDirectory(instruction, &length);
    g_autofree char *directory = g_strdup_printf("/%.*s/", (int)length, length ? text : "");
    // g_canonicalize_filename() would keep exactly two leading slashes.
    g_autofree char *path = g_canonicalize_filename(name, directory + (directory[1] == '/'));
    return ldc_request_find_file(request, path + (path[1] == '/'));
}

static uint64_t place_of(const void *request, LLVMValueRef access)
{
    int64_t file = file_of(request, access);
    return file < 0 ? 0 : (uint64_t)file << 32 | LLVMGetDebugLocLine(access);
}

static json_object *describe_kernels(const LdcRequest *request, const char *prelude, GError **error)
{
    g_autoptr(GPtrArray) units = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (guint i = 0; i < request->units->len; i++) {
        GBytes *bitcode = ldc_clang_compile(request, request->units->pdata[i], prelude, error);
        if (!bitcode)
            return NULL;
        g_ptr_array_add(units, bitcode);
    }
    LdcLanguage language = {.place_of = place_of, .sources = request, .has_address_spaces = true};
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef module = ldc_module_link(context, units, error);
    json_object *kernels = module && ldc_module_flatten(module, error)
                               ? ldc_kernels_describe(&language, module, error)
                               : NULL;
    LLVMContextDispose(context);
    return kernels;
}

static bool contains(json_object *kernels, json_object *kernel)
{
    for (size_t i = 0; kernels && i < json_object_array_length(kernels); i++)
        if (json_object_equal(json_object_array_get_idx(kernels, i), kernel))
            return true;
    return false;
}

// Gives up on each kernel that is not the same in `variant`, which may be NULL.
static void keep_unchanged(json_object *kernels, json_object *variant, const char *reason)
{
    for (size_t i = 0; i < json_object_array_length(kernels); i++) {
        json_object *kernel = json_object_array_get_idx(kernels, i);
        if (ldc_json_string(kernel, "unanalyzed") || contains(variant, kernel))
            continue;
        // A macro may change the body alone. The slice then still holds.
        json_object_object_del(kernel, "body");
        for (size_t j = 0; variant && j < json_object_array_length(variant); j++) {
            json_object *other = json_object_array_get_idx(variant, j);
            if (g_strcmp0(ldc_json_string(other, "name"), ldc_json_string(kernel, "name")) == 0)
                json_object_object_del(other, "body");
        }
        if (!contains(variant, kernel)) {
            json_object_object_del(kernel, "slice");
            ldc_json_set_string(kernel, "unanalyzed", reason);
        }
    }
}

static void keep_unchanged_by(json_object *kernels, json_object *variant, const char *macro)
{
    g_autofree char *reason = g_strdup_printf("its source tests %s, which only some drivers "
                                              "define; test a macro of your own, set with -D",
                                              macro);
    keep_unchanged(kernels, variant, reason);
}

// Whether a driver's macro matters is seen by compiling with it: each alone, then all together.
static void try_driver_macros(const LdcRequest *request, const LdcMacros *macros,
                              const char *prelude, json_object *kernels)
{
    unsigned count = macros->driver->len;
    char **names = (char **)macros->driver->pdata;
    if (macros->compared || count > LDC_LIMIT_DRIVER_MACROS) {
        keep_unchanged_by(kernels, NULL, macros->compared ? macros->compared : names[0]);
        return;
    }
    for (unsigned round = 0; round < count + (count > 1); round++) {
        g_autoptr(GString) directives = g_string_new(prelude);
        for (unsigned i = 0; i < count; i++)
            if (i == round || round == count)
                ldc_macros_append_opposite(directives, names[i]);
        g_autoptr(json_object) variant = describe_kernels(request, directives->str, NULL);
        keep_unchanged_by(kernels, variant, names[round % count]);
        if (!variant)
            return;
    }
}

// Finds the kernels that depend on the version of OpenCL C. Only the version's macros are changed,
// since compiling as another version changes the slices even of a source that does not test it.
static void try_newest_language(const LdcRequest *request, const LdcMacros *macros,
                                const char *prelude, json_object *kernels)
{
    g_autoptr(GString) directives = g_string_new(prelude);
    g_string_append_printf(directives,
                           "#undef __OPENCL_C_VERSION__\n#define __OPENCL_C_VERSION__ %u\n",
                           request->version >= 300 ? 300 : 200);
    for (unsigned i = 0; request->extensions && i < macros->extensions->len; i++) {
        const char *name = macros->extensions->pdata[i];
        if (g_strv_contains((const char *const *)request->extensions, name))
            g_string_append_printf(directives, "#define %s 1\n", name);
    }
    g_autoptr(json_object) variant = describe_kernels(request, directives->str, NULL);
    keep_unchanged(kernels, variant,
                   "its source tests the version of OpenCL C, which this driver chooses by "
                   "itself; build it with -cl-std");
}

static json_object *analyze(json_object *description, const char *clang, GError **error)
{
    g_autoptr(LdcRequest) request = ldc_request_new(description, clang, error);
    if (!request)
        return NULL;
    g_auto(LdcMacros) macros;
    ldc_macros_find(&macros, request);

    // The specification makes NAN a constant expression, but Clang's header defines it as a call.
    g_autoptr(GString) prelude = g_string_new("#undef NAN\n#define NAN __builtin_nanf(\"\")\n");
    // Up to Clang 21, that header also defines the macros of extensions that the device lacks.
    for (unsigned i = 0; request->extensions && i < macros.extensions->len; i++) {
        const char *name = macros.extensions->pdata[i];
        if (g_str_has_prefix(name, "cl_") || request->version >= 300)
            if (!g_strv_contains((const char *const *)request->extensions, name))
                g_string_append_printf(prelude, "#undef %s\n", name);
    }
    json_object *kernels = describe_kernels(request, prelude->str, error);
    if (kernels)
        try_driver_macros(request, &macros, prelude->str, kernels);
    if (kernels && macros.tests_language && request->may_default_to_newest)
        try_newest_language(request, &macros, prelude->str, kernels);
    return kernels;
}

void ldc_opencl_c_describe(json_object *request, const char *tool, json_object *reply)
{
    g_autoptr(GError) error = NULL;
    json_object *kernels = analyze(request, tool, &error);
    if (kernels)
        json_object_object_add(reply, "kernels", kernels);
    else
        ldc_json_set_string(reply, "error", error->message);
}
