// File system chores that GLib lacks.
#include "cli/common/files.h"

#include "cli/common/errors.h"

#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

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
