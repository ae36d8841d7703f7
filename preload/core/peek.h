// Copies bytes of the program's memory for the trace. A bad pointer must crash the program in the
// driver, as it would without the shim, and never here.
//
// `words` must have room for WORDS_FOR(size) words. The result points to them.
#pragma once

#include "tracepoints/events.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define WORDS_FOR(bytes) (((bytes) + 7) / 8)

// For memory that may not exist. Reads through the kernel, and returns no bytes if that fails.
struct trace_bytes peek_checked(uint64_t *words, const void *memory, size_t size);

static inline bool peek_is_on_one_page(const void *memory, size_t size)
{
    enum { SMALLEST_PAGE = 4096 };
    return (uintptr_t)memory % SMALLEST_PAGE + size <= SMALLEST_PAGE;
}

// The faster form, for memory whose first byte the driver is about to touch anyway. `size` may be
// wrong: bytes on a later page are read as by peek_checked().
static inline struct trace_bytes peek(uint64_t *words, const void *memory, size_t size)
{
    if (!memory || !size)
        return (struct trace_bytes){0};
    if (!peek_is_on_one_page(memory, size))
        return peek_checked(words, memory, size);
    // The usual sizes are stored as one word, which the processor can hand straight to a load.
    if (size == sizeof(uint32_t)) {
        uint32_t half;
        words[0] = *(uint32_t *)memcpy(&half, memory, sizeof half);
    } else if (size == sizeof *words) {
        memcpy(words, memory, sizeof *words);
    } else {
        words[(size - 1) / 8] = 0;
        memcpy(words, memory, size);
    }
    return (struct trace_bytes){words, (uint32_t)size};
}

// How many of `size` bytes make a sample.
size_t peek_sample_size(size_t size);
