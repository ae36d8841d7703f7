// Writes and reads the file of resolved sites in a trace folder. What is read is untrusted.
#include <glib/gstdio.h>
#include <json.h>

#include "analyzer/symbols/debuginfod.h"
#include "analyzer/symbols/sites.h"

#define FILE_NAME "ldchecker-sites.json"

enum {
    MAX_FILE_BYTES = 64 << 20,
    MAX_FRAMES = 512,
    MAX_LEVELS = 4, // a process's streams lie in ust/pid/NAME, three levels under the file
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_tokener, json_tokener_free)

// Paths are bytes and JSON is Unicode, so other bytes are stored as in a URI.
static void add_text(json_object *object, const char *key, const char *text)
{
    if (!text)
        return;
    g_autofree char *escaped =
        g_uri_escape_string(text, G_URI_RESERVED_CHARS_ALLOWED_IN_PATH " <>", true);
    json_object_object_add(object, key, json_object_new_string(escaped));
}

static json_object *site_to_json(const LdcSite *site)
{
    json_object *frames = json_object_new_array();
    for (guint i = 0; i < site->frames->len; i++) {
        const LdcFrame *frame = &g_array_index(site->frames, LdcFrame, i);
        json_object *entry = json_object_new_object();
        add_text(entry, "file", frame->file);
        json_object_object_add(entry, "line", json_object_new_int64(frame->line));
        add_text(entry, "function", frame->function);
        add_text(entry, "type", frame->type);
        json_object_array_add(frames, entry);
    }
    json_object *object = json_object_new_object();
    add_text(object, "module", site->address.module);
    add_text(object, "build_id", site->address.build_id);
    json_object_object_add(object, "offset", json_object_new_uint64(site->address.offset));
    json_object_object_add(object, "frames", frames);
    return object;
}

bool ldc_symbols_save(const LdcSymbols *symbols, const char *directory, GError **error)
{
    json_object *sites = json_object_new_array();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, symbols->sites);
    for (void *site; g_hash_table_iter_next(&iterator, NULL, &site);)
        json_object_array_add(sites, site_to_json(site));
    g_autoptr(json_object) root = json_object_new_object();
    json_object_object_add(root, "sites", sites);

    g_autofree char *path = g_build_filename(directory, FILE_NAME, NULL);
    const char *text = json_object_to_json_string_ext(root, JSON_C_TO_STRING_NOSLASHESCAPE);
    return g_file_set_contents_full(
        path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0600,
        error);
}

// NULL unless `object` is an object that has such a member of that type.
static json_object *member(json_object *object, const char *key, json_type type)
{
    json_object *value = json_object_object_get(object, key);
    return json_object_is_type(value, type) ? value : NULL;
}

static const char *text_member(LdcSymbols *symbols, json_object *object, const char *key)
{
    json_object *value = member(object, key, json_type_string);
    g_autofree char *text = g_uri_unescape_string(json_object_get_string(value), NULL);
    return text ? g_string_chunk_insert_const(symbols->strings, text) : NULL;
}

static bool read_site(LdcSymbols *symbols, json_object *site)
{
    json_object *offset = member(site, "offset", json_type_int);
    json_object *entries = member(site, "frames", json_type_array);
    LdcAddress address = {.module = text_member(symbols, site, "module"),
                          .build_id = text_member(symbols, site, "build_id"),
                          .offset = json_object_get_uint64(offset)};
    if (!address.module || !address.build_id || !offset || !entries ||
        json_object_array_length(entries) > MAX_FRAMES)
        return false;

    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(LdcFrame));
    for (size_t i = 0; i < json_object_array_length(entries); i++) {
        json_object *entry = json_object_array_get_idx(entries, i);
        json_object *line = member(entry, "line", json_type_int);
        int64_t number = json_object_get_int64(line);
        if (!line || number < 0 || number > G_MAXINT)
            return false;
        LdcFrame frame = {.file = text_member(symbols, entry, "file"),
                          .line = (unsigned)number,
                          .function = text_member(symbols, entry, "function"),
                          .type = text_member(symbols, entry, "type")};
        g_array_append_val(frames, frame);
    }
    LdcSite *added = ldc_symbols_add(symbols, &address, g_steal_pointer(&frames));
    added->may_gain_lines = ldc_debuginfod_is_wanted() && *address.build_id && address.offset > 0 &&
                            !g_array_index(added->frames, LdcFrame, 0).file;
    return true;
}

static bool read_sites(LdcSymbols *symbols, const char *text, size_t length)
{
    g_autoptr(json_tokener) tokener = json_tokener_new();
    g_autoptr(json_object) root = json_tokener_parse_ex(tokener, text, (int)length);
    json_object *sites = member(root, "sites", json_type_array);
    if (!sites)
        return false;
    for (size_t i = 0; i < json_object_array_length(sites); i++)
        if (!read_site(symbols, json_object_array_get_idx(sites, i)))
            return false;
    return true;
}

static bool load_file(LdcSymbols *symbols, const char *path, const GStatBuf *status, GError **error)
{
    if (!S_ISREG(status->st_mode) || status->st_size > MAX_FILE_BYTES) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL, "'%s' is not a file of at most %d MiB",
                    path, MAX_FILE_BYTES >> 20);
        return false;
    }
    g_autofree char *text = NULL;
    size_t length = 0;
    if (status->st_size > 0 && !g_file_get_contents(path, &text, &length, error))
        return false;
    if (text && read_sites(symbols, text, length))
        return true;
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
                "'%s' is damaged, so source lines come from the binaries", path);
    return false;
}

// In the folder of an MPI job, each rank may have stored its own.
static bool load_ranks(LdcSymbols *symbols, const char *directory, GError **error)
{
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *file = g_build_filename(directory, name, FILE_NAME, NULL);
        GStatBuf status;
        if (g_str_has_prefix(name, LDC_RANK_FOLDER_PREFIX) && g_stat(file, &status) == 0 &&
            !load_file(symbols, file, &status, error))
            return false;
    }
    return true;
}

bool ldc_symbols_load(LdcSymbols *symbols, const char *path, GError **error)
{
    g_autofree char *directory = g_canonicalize_filename(path, NULL);
    if (!load_ranks(symbols, directory, error))
        return false;
    for (int level = 0; level < MAX_LEVELS; level++) {
        g_autofree char *file = g_build_filename(directory, FILE_NAME, NULL);
        GStatBuf status;
        if (g_stat(file, &status) == 0)
            return load_file(symbols, file, &status, error);
        char *parent = g_path_get_dirname(directory);
        g_free(directory);
        directory = parent;
    }
    return true;
}
