// A page of memory that all processes of one recording share: the recorder, LTTng's daemons and
// the traced processes. It tells what a trace cannot, such as that a process is missing from it.
#pragma once

#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

// The page's file, in the recording's LTTNG_HOME.
#define TRACE_STATUS_FILE "ldchecker-status"

// How long an event may wait for room in a ring buffer. If it waits in vain the recording ends, so
// this must outlast the pauses of a busy disk or network.
enum { TRACE_BLOCKING_MILLISECONDS = 17000 };

// Why no more events are to be written. The first reason stands.
enum trace_halt {
    TRACE_HALT_NONE,
    TRACE_HALT_STALLED, // LTTng takes none
    TRACE_HALT_DISK,    // the disk is down to its reserve
    TRACE_HALT_ENDED,   // the daemons are gone
};

struct trace_status {
    // The recorder sets these before any process starts.
    uint32_t ring_buffers; // that a channel has. Processors beyond that number share them
    uint64_t disk_reserve; // recording stops when no more bytes than these are free
    uint64_t
        restate_interval; // a process restates after so many bytes; 0 where no event is dropped
    uint64_t keep_bytes;  // of --keep, or 0
    uint64_t started;     // under --keep, on the trace's clock

    _Atomic uint32_t halt;
    _Atomic uint32_t has_shim;     // some process has loaded it
    _Atomic uint32_t processes;    // that have made a traced call
    _Atomic uint32_t escaped;      // programs that were started where the shim cannot follow
    _Atomic uint32_t remote_ranks; // that an MPI launcher has started on other hosts
    _Atomic uint64_t ring_written; // the bytes of all processes' events, if they restate

    // Calls that wait for the device, in all processes.
    _Atomic uint32_t waits_begun, waits_ended;
    // See trace_status_ask_flush().
    _Atomic uint32_t flushes_asked, flushes_done;

    // Times on the trace's clock. Every event up to the first has been written to its file, and
    // --keep has deleted none after the second.
    _Atomic uint64_t written_until, deleted_until;
    _Atomic uint32_t is_followed; // the trace is being read as it grows
};

static inline void trace_status_halt(struct trace_status *status, enum trace_halt reason)
{
    atomic_compare_exchange_strong(&status->halt, &(uint32_t){TRACE_HALT_NONE}, reason);
}

// The first process gets its rings' memory at once, so that no event has to wait for a page. Where
// there are more, most tend to be short, so the others get each page when they first write to it.
static inline bool trace_status_has_lazy_rings(const struct trace_status *status)
{
    return status->processes > 1;
}

// Has LTTng's consumer close every open sub-buffer. It then sets `flushes_done` to the result, and
// raises `written_until` once they are in the files.
static inline uint32_t trace_status_ask_flush(struct trace_status *status)
{
    uint32_t asked = ++status->flushes_asked;
    syscall(SYS_futex, &status->flushes_asked, FUTEX_WAKE, 1);
    return asked;
}

// NULL where `home` is NULL, or is not that of a recording.
static inline struct trace_status *trace_status_map(const char *home)
{
    char path[PATH_MAX];
    if (!home || snprintf(path, sizeof path, "%s/" TRACE_STATUS_FILE, home) >= PATH_MAX)
        return NULL;
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    void *page =
        mmap(NULL, sizeof(struct trace_status), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    close(descriptor);
    return page == MAP_FAILED ? NULL : page;
}
