// Stands before libc's allocator, and so sees the failures of every library.
#include "cli/common/memory.h"

// A sanitizer has an allocator of its own.
#ifndef __SANITIZE_ADDRESS__
#define INTERPOSED __attribute__((visibility("default")))

void *libc_malloc(size_t size) __asm__("__libc_malloc");
void *libc_calloc(size_t nmemb, size_t size) __asm__("__libc_calloc");
void *libc_realloc(void *ptr, size_t size) __asm__("__libc_realloc");

static void *granted(void *memory, size_t size)
{
    if (G_UNLIKELY(!memory && size))
        ldc_memory_refuse();
    return memory;
}

INTERPOSED void *malloc(size_t size)
{
    return granted(libc_malloc(size), size);
}

INTERPOSED void *calloc(size_t nmemb, size_t size)
{
    return granted(libc_calloc(nmemb, size), size);
}

INTERPOSED void *realloc(void *ptr, size_t size)
{
    return granted(libc_realloc(ptr, size), size);
}
#endif
