// File system chores that GLib lacks.
#include "cli/files.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

bool ldc_fail_errno(GError **error, const char *format, ...)
{
    int number = errno;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error(error, G_FILE_ERROR, (int)g_file_error_from_errno(number), "%s: %s", text,
                g_strerror(number));
    return false;
}

bool ldc_fail(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error,
                      g_error_new_valist(G_FILE_ERROR, G_FILE_ERROR_FAILED, format, arguments));
    va_end(arguments);
    return false;
}

void ldc_remove_tree(const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_IS_SYMLINK))
        ldc_remove_contents(path);
    remove(path);
}

void ldc_remove_contents(const char *directory)
{
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(directory, name, NULL);
        ldc_remove_tree(path);
    }
}

char *ldc_link_into(const char *directory, const char *target, GError **error)
{
    g_autofree char *name = g_path_get_basename(target);
    g_autofree char *path = g_build_filename(directory, name, NULL);
    if (symlink(target, path) == 0)
        return g_steal_pointer(&path);
    ldc_fail_errno(error, "cannot create '%s'", path);
    return NULL;
}

void ldc_allow_many_open_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

char *ldc_last_line(const char *text)
{
    g_autofree char *trimmed = g_strchomp(g_strdup(text));
    const char *newline = strrchr(trimmed, '\n');
    return trimmed[0] ? g_strdup(newline ? newline + 1 : trimmed) : NULL;
}
