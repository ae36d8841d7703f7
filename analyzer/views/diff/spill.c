// The file is unlinked, and released ranges are punched out of it.
#include "analyzer/views/diff/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

void ldc_spill_clear(LdcSpill *spill)
{
    if (spill->is_open)
        close(spill->descriptor);
    g_clear_error(&spill->error);
}

uint64_t ldc_spill_reserve(LdcSpill *spill, uint64_t size)
{
    g_mutex_lock(&spill->lock);
    g_autofree char *path = NULL;
    if (!spill->is_open && !spill->error) {
        spill->descriptor = g_file_open_tmp("ldchecker-diff-XXXXXX", &path, &spill->error);
        spill->is_open = spill->descriptor >= 0;
    }
    if (path)
        unlink(path);
    uint64_t position = spill->size;
    spill->size += MIN(size, INT64_MAX - position);
    spill->reservations++;
    g_mutex_unlock(&spill->lock);
    return position;
}

void ldc_spill_release(LdcSpill *spill, LdcRange written)
{
    g_mutex_lock(&spill->lock);
    // Where the file system cannot punch holes, the space is freed only by the last release.
    if (spill->is_open)
        fallocate(spill->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  (off_t)written.begin, (off_t)(written.end - written.begin));
    if (--spill->reservations == 0)
        spill->size = 0;
    g_mutex_unlock(&spill->lock);
}

static bool check_transfer(LdcSpill *spill, ssize_t done, size_t size)
{
    int code = done < 0 ? errno : ENOSPC;
    g_mutex_lock(&spill->lock);
    if (done != (ssize_t)size && !spill->error)
        g_set_error(&spill->error, G_FILE_ERROR, G_FILE_ERROR_IO,
                    "cannot keep launches in a temporary file in '%s': %s", g_get_tmp_dir(),
                    g_strerror(code));
    bool is_sound = !spill->error;
    g_mutex_unlock(&spill->lock);
    return is_sound;
}

bool ldc_spill_write(LdcSpill *spill, uint64_t position, const void *bytes, size_t size)
{
    return check_transfer(spill, pwrite(spill->descriptor, bytes, size, (off_t)position), size);
}

bool ldc_spill_read(LdcSpill *spill, uint64_t position, void *bytes, size_t size)
{
    return check_transfer(spill, pread(spill->descriptor, bytes, size, (off_t)position), size);
}

bool ldc_spill_check(const LdcSpill *spill, GError **error)
{
    if (spill->error)
        g_propagate_error(error, g_error_copy(spill->error));
    return !spill->error;
}
