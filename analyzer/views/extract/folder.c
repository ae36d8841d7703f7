// Writes files for names that come from a trace.
#include "analyzer/views/extract/folder.h"

#include <errno.h>
#include <ftw.h>
#include <glib/gstdio.h>
#include <string.h>

// Such a name and some numbers fit in the 255 bytes that file systems allow.
enum { MAX_NAME_BYTES = 200, CHECKSUM_DIGITS = 12, OPEN_FOLDERS = 16 };

static void fail(LdcDraft *draft, const char *action, const char *path)
{
    int number = errno;
    if (!draft->error)
        g_set_error(&draft->error, G_FILE_ERROR, (int)g_file_error_from_errno(number),
                    "cannot %s '%s': %s", action, path, g_strerror(number));
}

static void make_folder(LdcDraft *draft, const char *path)
{
    if (!draft->error && g_mkdir_with_parents(path, 0777) != 0)
        fail(draft, "make the folder", path);
}

static void make_parent(LdcDraft *draft, const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    make_folder(draft, parent);
}

void ldc_draft_open(LdcDraft *draft, const char *parent)
{
    *draft = (LdcDraft){.path = g_build_filename(parent, ".unfinished-XXXXXX", NULL)};
    make_folder(draft, parent);
    if (draft->error || !g_mkdtemp(draft->path)) {
        fail(draft, "write in", parent);
        g_clear_pointer(&draft->path, g_free);
    }
}

static char *path_of(const LdcDraft *draft, const char *name)
{
    g_autofree char *inside = g_canonicalize_filename(name, "/");
    return g_build_filename(draft->path, inside, NULL);
}

void ldc_draft_make_folder(LdcDraft *draft, const char *name)
{
    g_autofree char *path = path_of(draft, name);
    make_folder(draft, path);
}

void ldc_draft_append(LdcDraft *draft, const char *name, const void *bytes, size_t size)
{
    g_autofree char *path = path_of(draft, name);
    if (strchr(name, '/'))
        make_parent(draft, path);
    if (draft->error)
        return;
    FILE *file = fopen(path, "ae");
    if (!file || fwrite(bytes, 1, size, file) != size)
        fail(draft, "write", path);
    if (file && fclose(file) != 0)
        fail(draft, "write", path);
}

void ldc_draft_write_json(LdcDraft *draft, const char *name, json_object *value)
{
    const char *text = json_object_to_json_string_ext(
        value, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE);
    ldc_draft_append(draft, name, text, strlen(text));
    ldc_draft_append(draft, name, "\n", 1);
}

void ldc_draft_remove(LdcDraft *draft, const char *name)
{
    g_autofree char *path = path_of(draft, name);
    if (!draft->error && g_remove(path) != 0 && errno != ENOENT)
        fail(draft, "remove", path);
}

bool ldc_draft_publish(LdcDraft *draft, const char *path)
{
    make_parent(draft, path);
    if (!draft->error && g_rename(draft->path, path) != 0)
        fail(draft, "make the folder", path);
    if (!draft->error)
        g_clear_pointer(&draft->path, g_free);
    return !draft->error;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return g_remove(path);
}

void ldc_draft_clear(LdcDraft *draft)
{
    if (draft->path)
        nftw(draft->path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    g_clear_pointer(&draft->path, g_free);
    g_clear_error(&draft->error);
}

char *ldc_file_name(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *name = g_string_new(NULL);
    for (const char *at = valid; *at && name->len < MAX_NAME_BYTES; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        bool is_plain =
            g_unichar_isalnum(letter) || *at == '$' || (at != valid && strchr("-.+=,@ ", *at));
        g_string_append_unichar(name, is_plain ? letter : '_');
    }
    if (!*text || !g_str_equal(name->str, text)) {
        g_autofree char *checksum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
        g_string_append_printf(name, "-%.*s", CHECKSUM_DIGITS, checksum);
    }
    return g_string_free(name, FALSE);
}
