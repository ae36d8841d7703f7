// Reads the program's memory directly where that is safe, and through the kernel otherwise.
#include "preload/core/peek.h"

#include "preload/core/settings.h"

#include <sys/uio.h>
#include <unistd.h>

struct trace_bytes peek_checked(uint64_t *words, const void *memory, size_t size)
{
    if (!size)
        return (struct trace_bytes){0};
    words[(size - 1) / 8] = 0;
    struct iovec to = {words, size}, from = {(void *)memory, size};
    if (process_vm_readv(getpid(), &to, 1, &from, 1, 0) != (ssize_t)size)
        return (struct trace_bytes){0};
    return (struct trace_bytes){words, (uint32_t)size};
}

size_t peek_sample_size(size_t size)
{
    return size < settings.sample_bytes ? size : settings.sample_bytes;
}
