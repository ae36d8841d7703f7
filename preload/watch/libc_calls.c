// A system call raises no signal on a protected page, but fails. So the watch must end before it.
#include "preload/watch/libc_calls.h"

#include "preload/core/isolation.h"
#include "preload/core/recorder.h"
#include "preload/process/imports.h"
#include "preload/watch/traps.h"
#include "preload/watch/watch.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#define NOTE(start, size, how) \
    watches_note_use(start, size, TRACE_access_##how, __builtin_return_address(0))

// A program may replace free() and leave malloc_usable_size() as it is.
static atomic_bool knows_sizes;

static size_t size_of(void *block)
{
    return block && knows_sizes && watches_exist() ? malloc_usable_size(block) : block != NULL;
}

static void watched_free(void *block)
{
    NOTE(block, size_of(block), free);
    free(block);
}

static void *watched_realloc(void *block, size_t size)
{
    NOTE(block, size_of(block), free);
    return realloc(block, size);
}

// A free through a function's address is not seen, and these zeros come with no write.
static void *watched_calloc(size_t count, size_t size)
{
    void *block = calloc(count, size);
    if (block)
        watches_end_in(block, count * size);
    return block;
}

static int watched_munmap(void *start, size_t size)
{
    NOTE(start, size, free);
    return munmap(start, size);
}

static int watched_mprotect(void *start, size_t size, int protection)
{
    watches_end_in(start, size);
    return mprotect(start, size, protection);
}

static ssize_t watched_read(int file, void *bytes, size_t size)
{
    NOTE(bytes, size, write);
    return read(file, bytes, size);
}

static ssize_t watched_pread(int file, void *bytes, size_t size, off_t offset)
{
    NOTE(bytes, size, write);
    return pread(file, bytes, size, offset);
}

static ssize_t watched_recv(int file, void *bytes, size_t size, int flags)
{
    NOTE(bytes, size, write);
    return recv(file, bytes, size, flags);
}

static size_t watched_fread(void *bytes, size_t size, size_t count, FILE *file)
{
    NOTE(bytes, size * count, write);
    return fread(bytes, size, count, file);
}

static ssize_t watched_write(int file, const void *bytes, size_t size)
{
    NOTE(bytes, size, read);
    return write(file, bytes, size);
}

static ssize_t watched_pwrite(int file, const void *bytes, size_t size, off_t offset)
{
    NOTE(bytes, size, read);
    return pwrite(file, bytes, size, offset);
}

static ssize_t watched_send(int file, const void *bytes, size_t size, int flags)
{
    NOTE(bytes, size, read);
    return send(file, bytes, size, flags);
}

static size_t watched_fwrite(const void *bytes, size_t size, size_t count, FILE *file)
{
    NOTE(bytes, size * count, read);
    return fwrite(bytes, size, count, file);
}

static ssize_t watched_writev(int file, const struct iovec *parts, int count)
{
    for (int i = 0; parts && i < count && watches_exist(); i++)
        NOTE(parts[i].iov_base, parts[i].iov_len, read);
    return writev(file, parts, count);
}

static int watched_sigaction(int number, const struct sigaction *action, struct sigaction *former)
{
    traps_step_aside(number);
    return sigaction(number, action, former);
}

static sighandler_t watched_signal(int number, sighandler_t handler)
{
    traps_step_aside(number);
    return signal(number, handler);
}

static sighandler_t watched_sysv_signal(int number, sighandler_t handler)
{
    traps_step_aside(number);
    return sysv_signal(number, handler);
}

void libc_calls_redirect(void)
{
    static const struct import imports[] = {
        {"free", watched_free},
        {"realloc", watched_realloc},
        {"calloc", watched_calloc},
        {"munmap", watched_munmap},
        {"mprotect", watched_mprotect},
        {"read", watched_read},
        {"pread", watched_pread},
        {"pread64", watched_pread},
        {"recv", watched_recv},
        {"fread", watched_fread},
        {"write", watched_write},
        {"pwrite", watched_pwrite},
        {"pwrite64", watched_pwrite},
        {"send", watched_send},
        {"fwrite", watched_fwrite},
        {"writev", watched_writev},
        {"sigaction", watched_sigaction},
        {"signal", watched_signal},
        {"__sysv_signal", watched_sysv_signal},
    };
    static _Atomic unsigned long long loads_seen;
    unsigned long long loads = imports_count_loads();
    if (atomic_exchange(&loads_seen, loads) == loads)
        return;
    ISOLATED;
    Dl_info frees, measures;
    knows_sizes = dladdr(free, &frees) && dladdr(malloc_usable_size, &measures) &&
                  frees.dli_fbase == measures.dli_fbase;
    imports_redirect_calls(imports, LENGTH(imports));
}
