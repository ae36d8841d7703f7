// Creates the status page, and chooses the limits that it holds.
#include "cli/recorder/status.h"

#include <sys/statvfs.h>

#include "cli/common/errors.h"
#include "cli/recorder/buffers.h"

enum { LEAST_RESERVE = 1 << 30, RESERVED_PART = 20 };

// A twentieth of the file system and at least 1 GiB, but at most half of what is free.
static uint64_t reserve_for(const char *directory)
{
    struct statvfs disk;
    if (statvfs(directory, &disk) != 0)
        return 0;
    uint64_t wanted = MAX(disk.f_blocks * disk.f_frsize / RESERVED_PART, LEAST_RESERVE);
    return MIN(wanted, disk.f_bavail * disk.f_frsize / 2);
}

struct trace_status *ldc_status_create(const char *home, const char *directory, GError **error)
{
    const struct trace_status first = {.ring_buffers = ldc_ring_buffer_count(),
                                       .disk_reserve = reserve_for(directory)};
    g_autofree char *path = g_build_filename(home, TRACE_STATUS_FILE, NULL);
    if (!g_file_set_contents_full(path, (const char *)&first, sizeof first,
                                  G_FILE_SET_CONTENTS_NONE, 0600, error))
        return NULL;
    struct trace_status *status = trace_status_map(home);
    if (!status)
        ldc_fail_errno(error, "cannot map '%s'", path);
    return status;
}
