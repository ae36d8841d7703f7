// Reads the analyzer's request to compile a program.
#include "analyzer/kernels/frontends/compile/opencl_c/request.h"

#include "analyzer/kernels/line_directives.h"

#include <gio/gio.h>

static void file_free(void *data)
{
    LdcFile *file = data;
    g_free(file->path);
    g_free(file->text);
    g_free(file);
}

static void unit_free(void *data)
{
    LdcRequestUnit *unit = data;
    g_ptr_array_unref(unit->files);
    g_ptr_array_unref(unit->options);
    g_free(unit->directory);
    g_free(unit->embedded_directory);
    g_free(unit);
}

void ldc_request_free(LdcRequest *request)
{
    g_ptr_array_unref(request->units);
    g_strfreev(request->extensions);
    g_free(request);
}

// A witness quotes the recorded text by line number, which #line would falsify.
static void blank_line_directives(char *text)
{
    for (char *line = text; *line; line += strspn(line, "\r\n")) {
        size_t length = strcspn(line, "\r\n"), directive;
        if (ldc_find_line_directive(line, &directive))
            memset(line, ' ', directive);
        line += length;
    }
}

static void add_file(LdcRequestUnit *unit, const char *directory, const char *name,
                     const char *text)
{
    LdcFile *file = g_new(LdcFile, 1);
    file->path = g_canonicalize_filename(name ? name : "unnamed", directory);
    // Clang takes quadratic time over a last line that has no end, as generated source may be.
    file->text = g_strconcat(text ? text : "", "\n\n", NULL);
    blank_line_directives(file->text);
    g_ptr_array_add(unit->files, file);
}

static bool add_unit(LdcRequest *request, json_object *description, GError **error)
{
    unsigned number = request->units->len;
    const char *directory = ldc_json_string(description, "directory");
    LdcRequestUnit *unit = g_new0(LdcRequestUnit, 1);
    unit->files = g_ptr_array_new_with_free_func(file_free);
    unit->options = g_ptr_array_new_with_free_func(g_free);
    unit->directory = g_canonicalize_filename(directory ? directory : "", "/");
    unit->embedded_directory = g_strdup_printf("/ldchecker/embedded-%u", number);
    g_ptr_array_add(request->units, unit);

    g_autofree char *name = g_strdup_printf("ldchecker-source-%u.cl", number);
    add_file(unit, unit->directory, name, ldc_json_string(description, "source"));
    size_t count;
    json_object *headers = ldc_json_array(description, "headers", &count);
    for (size_t i = 0; i < count; i++) {
        json_object *header = json_object_array_get_idx(headers, i);
        add_file(unit, unit->embedded_directory, ldc_json_string(header, "path"),
                 ldc_json_string(header, "text"));
    }
    const char *options = ldc_json_string(description, "options");
    return ldc_request_unit_read_options(unit, options ? options : "", error);
}

static unsigned read_version(const char *text)
{
    if (!text || !g_str_has_prefix(text, "OpenCL "))
        return 120;
    text += strlen("OpenCL ");
    if (!g_ascii_isdigit(text[0]) || text[1] != '.' || !g_ascii_isdigit(text[2]))
        return 120;
    return (unsigned)((text[0] - '0') * 100 + (text[2] - '0') * 10);
}

static GStrv read_extensions(const char *text)
{
    if (!text)
        return NULL;
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    for (char **word = words; *word; word++)
        if ((g_str_has_prefix(*word, "cl") || g_str_has_prefix(*word, "__opencl_c_")) &&
            (*word)[strspn(*word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")] == '\0')
            g_strv_builder_add(names, *word);
    return g_strv_builder_end(names);
}

LdcRequest *ldc_request_new(json_object *description, const char *clang, GError **error)
{
    g_autoptr(LdcRequest) request = g_new(LdcRequest, 1);
    *request = (LdcRequest){
        .clang = clang,
        .units = g_ptr_array_new_with_free_func(unit_free),
        .version = read_version(ldc_json_string(description, "version")),
        .extensions = read_extensions(ldc_json_string(description, "extensions")),
        .address_bits = ldc_json_size(description, "address_bits") == 32 ? 32 : 64,
        .images = ldc_json_flag(description, "images"),
    };
    // The specification asks for 1.2, but PoCL 3.1 takes 3.0.
    const char *version = ldc_json_string(description, "version");
    request->may_default_to_newest = request->version >= 200 && strcasestr(version, "pocl");
    size_t count;
    json_object *units = ldc_json_array(description, "units", &count);
    if (count == 0) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, "the request holds no source");
        return NULL;
    }
    for (size_t i = 0; i < count; i++)
        if (!add_unit(request, json_object_array_get_idx(units, i), error))
            return NULL;
    return g_steal_pointer(&request);
}

int ldc_request_find_file(const LdcRequest *request, const char *path)
{
    int number = 0;
    for (unsigned i = 0; i < request->units->len; i++) {
        const LdcRequestUnit *unit = request->units->pdata[i];
        for (unsigned j = 0; j < unit->files->len; j++, number++)
            if (g_str_equal(((LdcFile *)unit->files->pdata[j])->path, path))
                return number;
    }
    return -1;
}
