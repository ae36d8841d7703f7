// Runs Clang on one unit, with no file in reach but the unit's own.
//
// It relies on Clang's -Xclang options, the place of its OpenCL headers, the features that those
// define, and the words of its errors. Known to hold for Clang 18 to 23.
#include "analyzer/kernels/frontends/compile/opencl_c/clang.h"

#include "analyzer/kernels/frontends/subprocess.h"
#include "analyzer/kernels/limits.h"
#include "llvm.h"

#include <llvm/Config/llvm-config.h>
#include <stdlib.h>
#include <unistd.h>

#define PRELUDE_PATH "/ldchecker/prelude.h"

// Any optimization would remove or invent accesses.
static const char *const fixed_arguments[] = {
    "--no-default-config",
    "-x",
    "cl",
    "-O0",
    "-Xclang",
    "-disable-O0-optnone",
    "-g",
    "-fno-discard-value-names",
    "-fdebug-compilation-dir=/",
    "-cl-kernel-arg-info",
    "-fgnu89-inline",
    "-w",
    "-Wno-error=implicit-function-declaration",
    "-Wno-error=int-conversion",
    "-Wno-error=implicit-int",
    "-fno-crash-diagnostics",
    "-fno-caret-diagnostics",
    "-ferror-limit=1",
    "-emit-llvm",
    "-Xclang",
    "-no-emit-llvm-uselists",
    "-c",
    "-o",
    "-",
    NULL,
};

static const char *const clang_headers[] = {"opencl-c-base.h", "opencl-c.h"};

// One way to compile a source.
typedef struct {
    unsigned standard;
    bool declares_builtins; // by the whole of Clang's header, which is slow
} Dialect;

// OpenCL C 3.0 rejects an extension without its feature, and the reverse.
static const struct {
    const char *extension, *feature;
} equivalents[] = {
    {"cl_khr_fp64", "__opencl_c_fp64"},
    {"cl_khr_3d_image_writes", "__opencl_c_3d_image_writes"},
};

typedef struct {
    json_object *description, *roots;
    GArray *descriptors;
} Overlay;

static void overlay_clear(Overlay *overlay)
{
    for (unsigned i = 0; i < overlay->descriptors->len; i++)
        close(g_array_index(overlay->descriptors, int, i));
    g_array_unref(overlay->descriptors);
    json_object_put(overlay->description);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Overlay, overlay_clear)

static char *store(Overlay *overlay, const char *text, GError **error)
{
    int descriptor = ldc_memory_file_new(text, strlen(text), error);
    if (descriptor < 0)
        return NULL;
    g_array_append_val(overlay->descriptors, descriptor);
    return g_strdup_printf("/proc/self/fd/%d", descriptor);
}

static void map(Overlay *overlay, const char *path, const char *real_path)
{
    json_object *root = ldc_json_append_object(overlay->roots);
    ldc_json_set_string(root, "type", "file");
    ldc_json_set_string(root, "name", path);
    ldc_json_set_string(root, "external-contents", real_path);
}

static bool map_text(Overlay *overlay, const char *path, const char *text, GError **error)
{
    g_autofree char *real_path = store(overlay, text, error);
    if (real_path)
        map(overlay, path, real_path);
    return real_path != NULL;
}

// Returns the path of the overlay's description.
static char *fill_overlay(Overlay *overlay, const LdcRequestUnit *unit, const char *resources,
                          const char *prelude, GError **error)
{
    ldc_json_set_size(overlay->description, "version", 0);
    ldc_json_set_flag(overlay->description, "fallthrough", false);
    ldc_json_set_flag(overlay->description, "use-external-names", false);
    overlay->roots = ldc_json_add_array(overlay->description, "roots");
    for (size_t i = 0; i < G_N_ELEMENTS(clang_headers); i++) {
        g_autofree char *path = g_build_filename(resources, "include", clang_headers[i], NULL);
        map(overlay, path, path);
    }
    if (!map_text(overlay, PRELUDE_PATH, prelude, error))
        return NULL;
    for (unsigned i = 0; i < unit->files->len; i++) {
        const LdcFile *file = unit->files->pdata[i];
        if (!map_text(overlay, file->path, file->text, error))
            return NULL;
    }
    return store(overlay, ldc_json_text(overlay->description, NULL), error);
}

static G_GNUC_PRINTF(2, 3) void add(GPtrArray *arguments, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_ptr_array_add(arguments, g_strdup_vprintf(format, values));
    va_end(values);
}

// Up to Clang 21, its header defines these features whatever -cl-ext says. Later versions take them
// from that option, and without them hide built-in functions that are part of OpenCL C 2.0.
static void enable_implied_features(GString *enabled, unsigned standard, bool has_images)
{
    if (LLVM_VERSION_MAJOR < 22 || standard < 200)
        return;
    g_string_append(enabled, ",+__opencl_c_work_group_collective_functions"
                             ",+__opencl_c_atomic_order_seq_cst,+__opencl_c_atomic_scope_device"
                             ",+__opencl_c_atomic_scope_all_devices");
    if (has_images)
        g_string_append(enabled, ",+__opencl_c_read_write_images");
    if (standard == 200)
        g_string_append(enabled, ",+__opencl_c_atomic_order_acq_rel,+__opencl_c_pipes"
                                 ",+__opencl_c_generic_address_space,+__opencl_c_device_enqueue"
                                 ",+__opencl_c_program_scope_global_variables");
}

static void add_device(GPtrArray *arguments, const LdcRequest *request, unsigned standard)
{
    add(arguments, "--target=%s", request->address_bits == 32 ? "spir" : "spir64");
    add(arguments, "-cl-std=CL%u.%u", standard / 100, standard / 10 % 10);
    add(arguments, "-D__OPENCL_VERSION__=%u", request->version);
    add(arguments, request->images ? "-D__IMAGE_SUPPORT__=1" : "-U__IMAGE_SUPPORT__");
    if (!request->extensions)
        return;

    g_autoptr(GString) enabled = g_string_new("-cl-ext=-all,+__opencl_c_int64");
    if (request->images)
        g_string_append(enabled, ",+__opencl_c_images");
    enable_implied_features(enabled, standard, request->images);
    for (char **name = request->extensions; *name; name++) {
        g_string_append_printf(enabled, ",+%s", *name);
        if (standard >= 300 || g_str_has_prefix(*name, "cl"))
            add(arguments, "-D%s=1", *name);
        for (size_t i = 0; i < G_N_ELEMENTS(equivalents); i++)
            if (g_str_equal(*name, equivalents[i].extension) ||
                g_str_equal(*name, equivalents[i].feature))
                g_string_append_printf(enabled, ",+%s,+%s", equivalents[i].extension,
                                       equivalents[i].feature);
    }
    add(arguments, "-Xclang");
    add(arguments, "%s", enabled->str);
}

static void explain_failure(const LdcSubprocessResult *result, const LdcFile *source,
                            GError **error)
{
    const char *messages = g_bytes_get_data(result->messages, NULL);
    const char *line = messages ? strstr(messages, "error: ") : NULL;
    // Clang catches its own crash, and reports it like an error in the source.
    bool crashed = line && strstr(messages, "frontend command failed");
    if (!line || crashed) {
        const char *failure =
            crashed ? "crashed, or ran out of time or memory" : ldc_subprocess_failure(result);
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_FAILED, LDC_CLANG " %s",
                    failure ? failure : "gave no output");
        return;
    }
    while (line > messages && line[-1] != '\n')
        line--;
    bool in_source = g_str_has_prefix(line, source->path);
    if (in_source)
        line += strlen(source->path);
    g_autofree char *text = g_utf8_make_valid(line, (gssize)MIN(strcspn(line, "\n"), 300));
    g_set_error(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, LDC_CLANG " rejects the source: %s%s%s",
                in_source ? "source" : "", text,
                g_str_has_suffix(text, "file not found")
                    ? "; name the header plainly, and its folder with -I"
                    : "");
}

static GBytes *compile_as(const LdcRequest *request, const LdcRequestUnit *unit, Dialect dialect,
                          const char *resources, const char *overlay, GError **error)
{
    const LdcFile *source = unit->files->pdata[0];
    g_autoptr(GPtrArray) arguments = g_ptr_array_new_with_free_func(g_free);
    add(arguments, "%s", request->clang);
    for (const char *const *fixed = fixed_arguments; *fixed; fixed++)
        add(arguments, "%s", *fixed);
    add(arguments, "-resource-dir=%s", resources);
    add(arguments, "-ivfsoverlay%s", overlay);
    add_device(arguments, request, dialect.standard);
    if (dialect.declares_builtins) {
        add(arguments, "-cl-no-stdinc");
        add(arguments, "-include%s/include/opencl-c.h", resources);
    }
    add(arguments, "-include%s", PRELUDE_PATH);
    add(arguments, "-I%s", unit->embedded_directory);
    for (unsigned i = 0; i < unit->options->len; i++)
        add(arguments, "%s", (char *)unit->options->pdata[i]);
    add(arguments, "-I%s", unit->directory);
    // Clang looks for its input on the real disk, so the input is empty and the source included.
    add(arguments, "-include%s", source->path);
    add(arguments, "-");
    g_ptr_array_add(arguments, NULL);

    LdcSubprocessOptions options = {
        .input = -1, .output_limit = LDC_LIMIT_BITCODE_BYTES, .keep_descriptors = true};
    g_auto(LdcSubprocessResult) result = {0};
    if (!ldc_subprocess_run((char **)arguments->pdata, &options, &result, error))
        return NULL;
    if (ldc_subprocess_failure(&result) || g_bytes_get_size(result.output) == 0) {
        explain_failure(&result, source, error);
        return NULL;
    }
    return g_steal_pointer(&result.output);
}

GBytes *ldc_clang_compile(const LdcRequest *request, const LdcRequestUnit *unit,
                          const char *prelude, GError **error)
{
    g_autofree char *executable = realpath(request->clang, NULL);
    g_autofree char *resources =
        g_canonicalize_filename("../../lib/clang/" LDC_LLVM_VERSION, executable ? executable : "/");
    g_auto(Overlay) overlay = {.description = json_object_new_object(),
                               .descriptors = g_array_new(false, false, sizeof(int))};
    g_autofree char *path = fill_overlay(&overlay, unit, resources, prelude, error);
    if (!path)
        return NULL;

    unsigned standard = unit->standard ? unit->standard : CLAMP(request->version, 100, 120);
    // Without -cl-std the language is OpenCL C 1.2, but some drivers accept their newest.
    unsigned newest = unit->standard || request->version < 200 ? 0
                      : request->version >= 300                ? 300
                                                               : 200;
    // Unless Clang's full header declares the built-in functions, a function of the source hides
    // all built-in overloads of its name.
    const Dialect others[] = {{newest, false}, {standard, true}, {newest, true}};
    g_autoptr(GError) failure = NULL;
    GBytes *bitcode =
        compile_as(request, unit, (Dialect){standard, false}, resources, path, &failure);
    bool is_rejected = g_error_matches(failure, G_IO_ERROR, G_IO_ERROR_INVALID_DATA);
    for (size_t i = 0; is_rejected && !bitcode && i < G_N_ELEMENTS(others); i++)
        if (others[i].standard)
            bitcode = compile_as(request, unit, others[i], resources, path, NULL);
    if (!bitcode)
        g_propagate_error(error, g_steal_pointer(&failure));
    return bitcode;
}
