// Writes a temporary file beside the target, and renames it.
#include "plugins/replacement.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail(const LdcReplacement *replacement, GError **error)
{
    g_set_error(error, G_FILE_ERROR, (int)g_file_error_from_errno(errno), "cannot write '%s': %s",
                replacement->target, g_strerror(errno));
    return false;
}

bool ldc_replacement_open(LdcReplacement *replacement, const char *path, GError **error)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;
    bool is_special = exists && !S_ISREG(old.st_mode);
    // A link stays, and what it leads to is replaced.
    g_autofree char *real = is_special ? NULL : realpath(path, NULL);
    replacement->target = g_strdup(real ? real : path);
    if (is_special)
        return (replacement->stream = fopen(path, "we")) || fail(replacement, error);
    if (exists && access(path, W_OK) != 0)
        return fail(replacement, error);
    g_autofree char *folder = g_path_get_dirname(replacement->target);
    g_autofree char *draft = g_build_filename(folder, ".ldchecker-XXXXXX", NULL);
    int file = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, 0600);
    if (file < 0)
        return fail(replacement, error);
    replacement->draft = g_steal_pointer(&draft);
    // A new file is private, as the trace is, and an old one keeps its mode.
    // Not every file system has modes.
    if (exists)
        (void)fchmod(file, old.st_mode & 0777);
    return (replacement->stream = fdopen(file, "w")) || fail(replacement, error);
}

bool ldc_replacement_commit(LdcReplacement *replacement, GError **error)
{
    if (fclose(g_steal_pointer(&replacement->stream)) != 0 ||
        (replacement->draft && rename(replacement->draft, replacement->target) != 0))
        return fail(replacement, error);
    g_clear_pointer(&replacement->draft, g_free);
    return true;
}

void ldc_replacement_clear(LdcReplacement *replacement)
{
    if (replacement->stream)
        fclose(replacement->stream);
    if (replacement->draft)
        unlink(replacement->draft);
    g_free(replacement->draft);
    g_free(replacement->target);
    *replacement = (LdcReplacement){0};
}
