// Claims the output folder without ever overwriting anything, and gives it back after a bad start.
#include "cli/folder/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "cli/common/errors.h"
#include "cli/common/files.h"
#include "cli/common/messages.h"
#include "cli/folder/manifest.h"

enum { OWNER_ONLY = 0700, LONGEST_NAME = 40, LARGE_BYTES = 1 << 30, LARGE_PART = 10 };

#define INVENTED_PREFIX "ldchecker-"
#define INVENTED_REST \
    "*-????????"      \
    "-??????"         \
    "-??????" // in parts, which are no trigraphs

static bool make_folders(const char *path, mode_t mode, GPtrArray *created)
{
    g_autofree char *parent = g_path_get_dirname(path);
    if (access(parent, F_OK) != 0 && errno == ENOENT && !g_str_equal(parent, path) &&
        !make_folders(parent, 0777, created))
        return false;
    if (mkdir(path, mode) != 0)
        return errno == EEXIST;
    g_ptr_array_add(created, g_strdup(path));
    return true;
}

// Creating the manifest decides between recordings that were given the same folder at once.
static bool occupy(const char *path)
{
    DIR *entries = opendir(path);
    if (!entries)
        return false;
    bool empty = true;
    for (const struct dirent *entry; empty && (entry = readdir(entries));)
        empty = g_str_equal(entry->d_name, ".") || g_str_equal(entry->d_name, "..");
    closedir(entries);
    if (!empty) {
        errno = EEXIST;
        return false;
    }
    g_autofree char *manifest = g_build_filename(path, LDC_MANIFEST_NAME, NULL);
    int descriptor = open(manifest, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return descriptor >= 0 && close(descriptor) == 0;
}

static bool claim(LdcFolder *folder, const char *path, GError **error)
{
    if (!make_folders(path, OWNER_ONLY, folder->created))
        return ldc_fail_errno(error, "cannot create the folder '%s'", path);
    g_autofree char *canonical = realpath(path, NULL);
    struct stat status;
    if (!canonical || stat(canonical, &status) != 0 || !occupy(canonical))
        return errno == EEXIST
                   ? ldc_fail(error, "'%s' is not empty; record into a new or empty folder", path)
                   : ldc_fail_errno(error, "cannot record into '%s'", path);
    folder->path = g_steal_pointer(&canonical);
    folder->former_mode = status.st_mode & ALLPERMS;
    // A trace holds the program's sources and data.
    return chmod(folder->path, OWNER_ONLY) == 0 ||
           ldc_fail_errno(error, "cannot close '%s' to other users", path);
}

static LdcFolder *claim_or_abandon(const char *path, bool already_created, GError **error)
{
    g_autoptr(LdcFolder) folder = g_new0(LdcFolder, 1);
    folder->created = g_ptr_array_new_with_free_func(g_free);
    if (already_created)
        g_ptr_array_add(folder->created, g_strdup(path));
    if (claim(folder, path, error))
        return g_steal_pointer(&folder);
    ldc_folder_abandon(folder);
    return NULL;
}

LdcFolder *ldc_folder_claim(const char *path, GError **error)
{
    return claim_or_abandon(path, false, error);
}

LdcFolder *ldc_folder_invent(const char *program, GError **error)
{
    g_autofree char *name = g_path_get_basename(program);
    g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-", '_');
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%Y%m%d-%H%M%S");
    g_autofree char *path = g_strdup_printf("%s/" INVENTED_PREFIX "%.*s-%s-XXXXXX", g_get_tmp_dir(),
                                            LONGEST_NAME, name, time);
    if (g_mkdtemp(path))
        return claim_or_abandon(path, true, error);
    ldc_fail_errno(error, "cannot create a folder in '%s'", g_get_tmp_dir());
    return NULL;
}

static uint64_t bytes_under(const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0 || status.st_uid != geteuid())
        return 0;
    uint64_t bytes = (uint64_t)status.st_size;
    g_autoptr(GDir) entries = S_ISDIR(status.st_mode) ? g_dir_open(path, 0, NULL) : NULL;
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *entry = g_build_filename(path, name, NULL);
        bytes += bytes_under(entry);
    }
    return bytes;
}

void ldc_folder_tell_of_pile(void)
{
    const char *parent = g_get_tmp_dir();
    uint64_t bytes = 0;
    g_autoptr(GDir) entries = g_dir_open(parent, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(parent, name, NULL);
        if (g_pattern_match_simple(INVENTED_PREFIX INVENTED_REST, name))
            bytes += bytes_under(path);
    }
    struct statvfs disk;
    bool is_large = bytes >= LARGE_BYTES || (statvfs(parent, &disk) == 0 && disk.f_blocks &&
                                             bytes >= disk.f_blocks * disk.f_frsize / LARGE_PART);
    if (is_large)
        ldc_say("the traces that run has left in %s hold %ju MiB; they are named " INVENTED_PREFIX
                "*, and none is deleted for you",
                parent, (uintmax_t)MAX(bytes >> 20, 1));
}

void ldc_folder_abandon(LdcFolder *folder)
{
    if (folder->path) {
        ldc_remove_contents(folder->path);
        chmod(folder->path, folder->former_mode);
    }
    for (guint i = folder->created->len; i > 0; i--)
        rmdir(folder->created->pdata[i - 1]);
}

void ldc_folder_free(LdcFolder *folder)
{
    g_free(folder->path);
    g_ptr_array_unref(folder->created);
    g_free(folder);
}
