// Finds captures, and reads their files.
#include "cli/replay/folder.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyzer/kernels/json.h"
#include "cli/common/errors.h"

enum { MAX_TEXT_MEBIBYTES = 16, MAX_FOLDER_DEPTH = 3 };

static bool is_within(const char *path, const char *root)
{
    return g_str_equal(root, "/") || (g_str_has_prefix(path, root) && path[strlen(root)] == '/');
}

char *ldc_capture_path(const char *folder, const char *name, GError **error)
{
    g_autofree char *given = g_build_filename(folder, name, NULL);
    g_autofree char *root = realpath(folder, NULL);
    g_autofree char *path = root ? realpath(given, NULL) : NULL;
    if (!path)
        ldc_fail_errno(error, "cannot read '%s'", given);
    else if (!is_within(path, root))
        ldc_fail(error, "'%s' leads out of the capture's folder", given);
    else if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        ldc_fail(error, "'%s' is not a plain file", given);
    else
        return g_steal_pointer(&path);
    return NULL;
}

bool ldc_capture_has(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    struct stat status;
    return lstat(path, &status) == 0;
}

GBytes *ldc_capture_map(const char *folder, const char *name, GError **error)
{
    g_autofree char *path = ldc_capture_path(folder, name, error);
    g_autoptr(GMappedFile) file = path ? g_mapped_file_new(path, false, error) : NULL;
    return file ? g_mapped_file_get_bytes(file) : NULL;
}

char *ldc_capture_text(const char *folder, const char *name, GError **error)
{
    g_autoptr(GBytes) bytes = ldc_capture_map(folder, name, error);
    if (!bytes)
        return NULL;
    size_t size;
    const char *text = g_bytes_get_data(bytes, &size);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (size > (size_t)MAX_TEXT_MEBIBYTES << 20) {
        ldc_fail(error, "'%s' is larger than %d MiB", path, MAX_TEXT_MEBIBYTES);
        return NULL;
    }
    // Programs often count a source's terminator in its length.
    while (size && !text[size - 1])
        size--;
    if (size && memchr(text, '\0', size)) {
        ldc_fail(error, "'%s' is not UTF-8 text", path);
        return NULL;
    }
    size_t mark = size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    return g_strndup(size ? text + mark : "", size - mark);
}

json_object *ldc_capture_json(const char *folder, const char *name, GError **error)
{
    g_autofree char *text = ldc_capture_text(folder, name, error);
    if (!text)
        return NULL;
    enum json_tokener_error cause;
    g_autoptr(json_object) object = json_tokener_parse_verbose(text, &cause);
    if (json_object_is_type(object, json_type_object))
        return g_steal_pointer(&object);
    ldc_fail(error, "'%s/%s' is malformed: %s", folder, name,
             cause ? json_tokener_error_desc(cause) : "it is not a JSON object");
    return NULL;
}

bool ldc_scratch_write(const char *folder, const char *name, const void *bytes, size_t size,
                       GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    // GLib 2.74 does not truncate a file that it writes in place.
    unlink(path);
    return g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600,
                                    error);
}

bool ldc_scratch_write_json(const char *folder, const char *name, json_object *object,
                            GError **error)
{
    size_t length;
    const char *text = ldc_json_text(object, &length);
    return ldc_scratch_write(folder, name, text, length, error);
}

// A folder with inputs alone counts too, so that it is reported and not passed over.
static bool collect(GPtrArray *captures, const char *path, unsigned depth, GError **error)
{
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    if (!directory)
        return ldc_fail_errno(error, "cannot read '%s'", path);
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(directory));) {
        g_autofree char *child = g_build_filename(path, name, NULL);
        if (name[0] == '.')
            continue;
        if (g_file_test(child, G_FILE_TEST_IS_DIR)) {
            g_ptr_array_add(folders, g_steal_pointer(&child));
        } else if (g_str_equal(name, LDC_CAPTURE_MANIFEST) ||
                   g_str_equal(name, LDC_CAPTURE_SIZES) ||
                   (depth > 0 && g_str_has_suffix(name, ".in"))) {
            g_ptr_array_add(captures, g_strdup(path));
            return true;
        }
    }
    for (guint i = 0; i < folders->len && depth < MAX_FOLDER_DEPTH; i++) {
        const char *folder = folders->pdata[i];
        if (g_file_test(folder, G_FILE_TEST_IS_SYMLINK))
            return ldc_fail(error, "'%s' is a link, which is followed only where it is named",
                            folder);
        if (!collect(captures, folder, depth + 1, error))
            return false;
    }
    return true;
}

static int by_number(const void *first, const void *second)
{
    return strverscmp(*(char *const *)first, *(char *const *)second);
}

GPtrArray *ldc_find_captures(const char *path, GError **error)
{
    g_autofree char *root = g_strdup(path);
    for (size_t end = strlen(root); end > 1 && root[end - 1] == '/'; end--)
        root[end - 1] = '\0';
    g_autoptr(GPtrArray) captures = g_ptr_array_new_with_free_func(g_free);
    if (!collect(captures, root, 0, error))
        return NULL;
    if (captures->len == 0) {
        ldc_fail(error,
                 "'%s' holds no capture: no folder has a " LDC_CAPTURE_SIZES
                 "; 'ldchecker extract' makes captures from a trace",
                 path);
        return NULL;
    }
    g_ptr_array_sort(captures, by_number);
    return g_steal_pointer(&captures);
}
