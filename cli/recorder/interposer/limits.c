// Runs in LTTng's daemons, and holds them to the limits of the status page: the number of ring
// buffers, and the room that the trace must leave on its disk.
#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/uio.h>

#include "cli/recorder/interposer/ring_memory.h"
#include "cli/recorder/protocol.h"
#include "tracepoints/status_page.h"

#define INTERPOSED __attribute__((visibility("default")))

// Free space is asked for after so many bytes, as on a file server that takes a round trip.
enum { UNCHECKED_BYTES = 64 << 10 };

// A small trace is not what fills a disk, so it leaves free at most so many times its own size.
enum { RESERVE_PER_BYTE = 4 };

static struct trace_status *status;
static struct stat folder; // the trace's

__attribute__((constructor)) static void map_status(void)
{
    const char *path = getenv(LDC_FOLDER_VARIABLE);
    if (path && stat(path, &folder) == 0)
        status = trace_status_map(getenv("LTTNG_HOME"));
}

// LTTng gives each channel a ring buffer, and its descriptors, for each processor in this list.
static int open_processor_list(void)
{
    int list = memfd_create("possible", MFD_CLOEXEC);
    dprintf(list, "0-%u\n", status->ring_buffers - 1);
    lseek(list, 0, SEEK_SET);
    return list;
}

// Half of the reserve is for the events that are in memory when the processes stop. A ring is
// written only on demand, and goes on if that fails.
static bool has_room(int descriptor, size_t size)
{
    static _Thread_local size_t unchecked;
    if (!status || !status->disk_reserve || (unchecked += size) < UNCHECKED_BYTES)
        return true;
    size_t latest = unchecked;
    unchecked = 0;
    struct stat file;
    struct statvfs disk;
    if (fstat(descriptor, &file) != 0 || file.st_dev != folder.st_dev ||
        fstatvfs(descriptor, &disk) != 0)
        return true;
    static _Atomic uint64_t written;
    uint64_t reserve = RESERVE_PER_BYTE * (atomic_fetch_add(&written, latest) + latest);
    if (reserve > status->disk_reserve)
        reserve = status->disk_reserve;
    uint64_t free_bytes = disk.f_bavail * disk.f_frsize;
    bool is_ring = status->restate_interval && !status->keep_bytes;
    if (free_bytes < reserve + size && !is_ring)
        trace_status_halt(status, TRACE_HALT_DISK);
    return free_bytes >= reserve / 2 + size;
}

// Under other names in C, since fortified headers define these themselves.
INTERPOSED int ldc_open(const char *path, int flags, ...) __asm__("open");
int ldc_open(const char *path, int flags, ...)
{
    if (status && strcmp(path, "/sys/devices/system/cpu/possible") == 0)
        return open_processor_list();
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return openat(AT_FDCWD, path, flags, mode);
}

INTERPOSED ssize_t ldc_write(int descriptor, const void *bytes, size_t size) __asm__("write");
ssize_t ldc_write(int descriptor, const void *bytes, size_t size)
{
    if (ldc_ring_memory_is_clearing(bytes, size))
        return (ssize_t)size;
    if (has_room(descriptor, size))
        return writev(descriptor, &(struct iovec){(void *)bytes, size}, 1);
    errno = ENOSPC;
    return -1;
}
