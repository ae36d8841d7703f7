// Finds the installation's parts from this executable's own place, so that it can be moved.
#include "cli/common/installation.h"

#include <unistd.h>

#include "cli/common/errors.h"

char *ldc_layout_find(const char *part, GError **error)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", error);
    if (!self)
        return NULL;
    g_autofree char *relative = g_build_filename("../..", LDCHECKER_PRIVATE_DIR, part, NULL);
    g_autofree char *path = g_canonicalize_filename(relative, self);
    if (access(path, R_OK) == 0)
        return g_steal_pointer(&path);
    ldc_fail_errno(error, "the installation lacks '%s'", path);
    return NULL;
}
