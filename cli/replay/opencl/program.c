// Copies sources and their headers under plain names. Drivers split options each in their own way,
// so macros go into the source, and only words from a fixed list reach the driver as options.
#include "cli/replay/opencl/program.h"

#include <string.h>

#include "analyzer/kernels/frontends/compile/opencl_c/request.h"
#include "analyzer/kernels/limits.h"
#include "cli/common/errors.h"
#include "cli/replay/folder.h"
#include "cli/replay/opencl/includes.h"
#include "tracepoints/code_formats.h"

enum { MAX_FILES = 1024, MAX_INCLUDES = 16384 };

static const char *const passed_options[] = {"-cl-std=CL1.0",
                                             "-cl-std=CL1.1",
                                             "-cl-std=CL1.2",
                                             "-cl-std=CL2.0",
                                             "-cl-std=CL3.0",
                                             "-cl-single-precision-constant",
                                             "-cl-denorms-are-zero",
                                             "-cl-fp32-correctly-rounded-divide-sqrt",
                                             "-cl-opt-disable",
                                             "-cl-strict-aliasing",
                                             "-cl-uniform-work-group-size",
                                             "-cl-no-subgroup-ifp",
                                             "-cl-mad-enable",
                                             "-cl-no-signed-zeros",
                                             "-cl-unsafe-math-optimizations",
                                             "-cl-finite-math-only",
                                             "-cl-fast-relaxed-math",
                                             NULL};

// These change no result, so they are left out without a note.
static const char *const harmless_options[] = {"-w", "-Werror", "-g", "-cl-kernel-arg-info", NULL};

typedef struct {
    const char *root; // which it and its headers do not leave
    char *directory;  // where it lies, within the root
    LdcStagedFile *file;
} Origin;

// The state of copying one translation unit.
typedef struct {
    LdcStagedProgram *staged;
    const char *folder; // of the capture
    json_object *unit;
    size_t number;
    GHashTable *seen; // real path to LdcStagedFile
    GArray *origins;  // of Origin
    Origin current;
    size_t includes, bytes;
    GError *error;
} Staging;

static void free_file(void *data)
{
    LdcStagedFile *file = data;
    g_free(file->name);
    g_free(file->text);
    g_free(file->copy);
    g_free(file->safe);
    g_free(file->options);
    g_free(file);
}

static LdcStagedFile *add_file(Staging *staging, const char *root, const char *name)
{
    g_autofree char *path = ldc_capture_path(root, name, &staging->error);
    LdcStagedFile *file = path ? g_hash_table_lookup(staging->seen, path) : NULL;
    if (!path || file)
        return file;
    g_autofree char *text = ldc_capture_text(root, name, &staging->error);
    if (!text)
        return NULL;
    GPtrArray *files = staging->staged->files;
    staging->bytes += strlen(text);
    if (files->len == MAX_FILES || staging->bytes > LDC_LIMIT_SOURCE_BYTES) {
        ldc_fail(&staging->error, "the program has more than %d files or %d MiB of source",
                 MAX_FILES, LDC_LIMIT_SOURCE_BYTES >> 20);
        return NULL;
    }
    g_autofree char *base = g_path_get_basename(name);
    g_strcanon(base, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-", '_');
    bool is_taken = false;
    for (guint i = 0; i < files->len; i++)
        is_taken |= g_str_equal(((LdcStagedFile *)files->pdata[i])->name, base);
    file = g_new(LdcStagedFile, 1);
    *file = (LdcStagedFile){.name = is_taken ? g_strdup_printf("%s(%u)", base, files->len)
                                             : g_strdup(base),
                            .text = g_steal_pointer(&text),
                            .copy = g_strdup_printf("ldchecker-%u.cl", files->len),
                            .is_header = staging->origins->len > 0};
    g_ptr_array_add(files, file);
    g_hash_table_insert(staging->seen, g_steal_pointer(&path), file);
    Origin origin = {root, g_path_get_dirname(name), file};
    g_array_append_val(staging->origins, origin);
    return file;
}

static const char *try_header(Staging *staging, const char *root, const char *directory,
                              const char *name)
{
    // A capture keeps no empty folders, so "empty/../a.h" is also resolved as text.
    g_autofree char *given = g_build_filename(directory, name, NULL);
    g_autofree char *shortened = g_canonicalize_filename(given, "/");
    const char *candidates[] = {given, shortened};
    for (size_t i = 0; i < G_N_ELEMENTS(candidates) && !staging->error; i++) {
        g_autofree char *path = ldc_capture_path(root, candidates[i], NULL);
        const LdcStagedFile *file = path ? add_file(staging, root, candidates[i]) : NULL;
        if (file)
            return file->copy;
    }
    return NULL;
}

static const char *resolve(const char *name, void *data)
{
    Staging *staging = data;
    if (++staging->includes > MAX_INCLUDES && !staging->error)
        ldc_fail(&staging->error, "the program has more than %d includes", MAX_INCLUDES);
    if (staging->error)
        return NULL;
    const Origin *from = &staging->current;
    bool is_absolute = g_path_is_absolute(name);
    const char *copy = try_header(staging, from->root, is_absolute ? "/" : from->directory, name);
    if (!copy && is_absolute) {
        g_autofree char *tree = g_strdup_printf("include/%zu", staging->number);
        return try_header(staging, staging->folder, tree, name);
    }
    size_t count;
    json_object *directories = ldc_json_array(staging->unit, "include", &count);
    for (size_t i = 0; i < MIN(count, LDC_LIMIT_HEADERS) && !copy; i++) {
        const char *directory = json_object_get_string(json_object_array_get_idx(directories, i));
        copy = directory ? try_header(staging, staging->folder, directory, name) : NULL;
    }
    return copy;
}

static bool append_macros(GString *text, const char *options, GError **error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    LdcRequestUnit unit = {.directory = "/", .options = words};
    if (!ldc_request_unit_read_options(&unit, options, error))
        return false;
    for (guint i = 0; i < words->len; i++) {
        char *word = g_strdelimit(words->pdata[i], "\r\n", ' '), *equals = strchr(word, '=');
        if (equals)
            *equals = ' ';
        // The blank line is for a value that ends in a backslash.
        if (word[1] == 'D')
            g_string_append_printf(text, "#define %s%s\n\n", word + 2, equals ? "" : " 1");
        else if (word[1] == 'U')
            g_string_append_printf(text, "#undef %s\n\n", word + 2);
    }
    return true;
}

static json_object *describe_unit(LdcStagedProgram *staged, const char *copy, const char *options)
{
    g_autoptr(GString) passed = g_string_new(NULL);
    g_auto(GStrv) words = g_strsplit_set(options, " \t\r\n", -1);
    for (char **word = words; *word; word++) {
        if (g_strv_contains(passed_options, *word))
            g_string_append_printf(passed, " %s", *word);
        else if (**word == '-' && g_ascii_isalpha((*word)[1]) && !strchr("DUI", (*word)[1]) &&
                 !g_strv_contains(harmless_options, *word))
            g_ptr_array_add(staged->dropped, g_strdup(*word));
    }
    json_object *unit =
        ldc_json_append_object(json_object_object_get(staged->description, "units"));
    ldc_json_set_string(unit, "file", copy);
    ldc_json_set_string(unit, "options", passed->str);
    return unit;
}

static const char *options_of(json_object *unit)
{
    const char *options = ldc_json_string(unit, "options");
    return options ? options : "";
}

static bool copy_file(Staging *staging)
{
    LdcStagedFile *file = staging->current.file;
    g_autoptr(GString) text = g_string_new(NULL);
    if (!file->is_header && !append_macros(text, options_of(staging->unit), &staging->error)) {
        g_prefix_error(&staging->error, "'%s': ", staging->folder);
        return false;
    }
    g_string_append_printf(text, "#line 1 \"%s\"\n%s\n", file->name, file->text);
    file->safe = ldc_confine_includes(text->str, resolve, staging);
    // No macro's line begins so.
    const char *directive =
        g_str_has_prefix(file->safe, "#line") ? file->safe : strstr(file->safe, "\n#line 1 ");
    file->body = strchr(directive + 1, '\n') + 1;
    file->options = file->is_header ? NULL : g_strdup(options_of(staging->unit));
    return !staging->error && ldc_scratch_write(staging->staged->scratch, file->copy, file->safe,
                                                strlen(file->safe), &staging->error);
}

static void clear_origin(void *origin)
{
    g_free(((Origin *)origin)->directory);
}

static bool stage_source(Staging staging, const char *root, const char *name, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) origins = g_array_new(false, false, sizeof(Origin));
    g_array_set_clear_func(origins, clear_origin);
    staging.seen = seen;
    staging.origins = origins;
    const LdcStagedFile *source = add_file(&staging, root, name);
    bool is_copied = source;
    for (guint i = 0; i < origins->len && is_copied; i++) {
        staging.current = g_array_index(origins, Origin, i);
        is_copied = copy_file(&staging);
    }
    if (is_copied)
        describe_unit(staging.staged, source->copy, options_of(staging.unit));
    else
        g_propagate_error(error, staging.error);
    return is_copied;
}

static bool stage_binary(LdcStagedProgram *staged, json_object *unit, const char *folder,
                         const char *file, GError **error)
{
    g_autoptr(GBytes) bytes = ldc_capture_map(folder, file, error);
    if (!bytes)
        return false;
    g_autofree char *copy = g_strdup_printf("program-%u", staged->modules->len);
    json_object *described = describe_unit(staged, copy, options_of(unit));
    if (g_str_equal(ldc_json_string(staged->description, "origin"), "il")) {
        const char *constants = ldc_json_string(unit, "constants");
        if (constants && !g_regex_match_simple("^( *\\d{1,10}:i(8|16|32|64):\\d{1,20}\\b)*+ *$",
                                               constants, 0, 0))
            return ldc_fail(error, "'%s/%s' is malformed: its 'constants' are not valid", folder,
                            LDC_CAPTURE_MANIFEST);
        ldc_json_set_string(described, "constants", constants ? constants : "");
        LdcStagedModule module = {g_bytes_ref(bytes), ldc_json_string(described, "constants")};
        g_array_append_val(staged->modules, module);
    }
    return ldc_scratch_write(staged->scratch, copy, g_bytes_get_data(bytes, NULL),
                             g_bytes_get_size(bytes), error);
}

static void clear_module(void *module)
{
    g_bytes_unref(((LdcStagedModule *)module)->spirv);
}

static bool holds_spirv(const char *path)
{
    g_autoptr(GBytes) bytes = ldc_capture_map("/", path, NULL);
    return bytes && trace_is_spirv(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

// Of several units, the file replaces the one whose name it has.
static bool stage_replacement(Staging staging, json_object *units, size_t count,
                              const char *replacement, GError **error)
{
    g_autofree char *base = g_path_get_basename(replacement);
    size_t replaced = count > 1 ? SIZE_MAX : 0;
    for (size_t i = 0; i < count; i++)
        if (g_str_equal(ldc_json_string(json_object_array_get_idx(units, i), "file"), base))
            replaced = i;
    size_t staged_count = replaced == SIZE_MAX ? 1 : MAX(count, 1);
    for (size_t i = 0; i < staged_count; i++) {
        bool is_replaced = i == replaced || replaced == SIZE_MAX;
        staging.unit = count ? json_object_array_get_idx(units, i) : NULL;
        staging.number = i + 1;
        if (!stage_source(staging, is_replaced ? "/" : staging.folder,
                          is_replaced ? replacement : ldc_json_string(staging.unit, "file"), error))
            return false;
    }
    return true;
}

bool ldc_program_stage(LdcStagedProgram *staged, json_object *program, const char *folder,
                       const char *replacement, const char *scratch, GError **error)
{
    *staged = (LdcStagedProgram){
        scratch, json_object_new_object(), g_ptr_array_new_with_free_func(free_file),
        g_array_new(false, false, sizeof(LdcStagedModule)), g_ptr_array_new_with_free_func(g_free)};
    g_array_set_clear_func(staged->modules, clear_module);
    const char *origin = ldc_json_string(program, "origin");
    size_t count;
    json_object *units = ldc_json_array(program, "units", &count);
    if (!program && !replacement)
        return ldc_fail(error, "'%s' holds no program; give one with --source", folder);
    bool is_valid = origin && count > 0 && count <= LDC_LIMIT_UNITS &&
                    (g_str_equal(origin, "source") || g_str_equal(origin, "il") ||
                     (count == 1 && g_str_equal(origin, "binary")));
    for (size_t i = 0; i < count && is_valid; i++)
        is_valid = ldc_json_string(json_object_array_get_idx(units, i), "file");
    if (program && !is_valid)
        return ldc_fail(error, "'%s/%s' is malformed: its 'program' is not valid", folder,
                        LDC_CAPTURE_MANIFEST);
    bool is_spirv = replacement && holds_spirv(replacement);
    ldc_json_set_string(staged->description, "origin",
                        is_spirv      ? "il"
                        : replacement ? "source"
                                      : origin);
    ldc_json_add_array(staged->description, "units");
    Staging staging = {.staged = staged, .folder = folder};
    if (is_spirv)
        return stage_binary(staged, count ? json_object_array_get_idx(units, 0) : NULL, "/",
                            replacement, error);
    if (replacement)
        return stage_replacement(staging, units, count, replacement, error);
    for (size_t i = 0; i < count; i++) {
        staging.unit = json_object_array_get_idx(units, i);
        staging.number = i + 1;
        const char *file = ldc_json_string(staging.unit, "file");
        if (g_strcmp0(origin, "source") == 0
                ? !stage_source(staging, folder, file, error)
                : !stage_binary(staged, staging.unit, folder, file, error))
            return false;
    }
    return true;
}

void ldc_staged_program_clear(LdcStagedProgram *staged)
{
    json_object_put(staged->description);
    g_clear_pointer(&staged->files, g_ptr_array_unref);
    g_clear_pointer(&staged->modules, g_array_unref);
    g_clear_pointer(&staged->dropped, g_ptr_array_unref);
}
