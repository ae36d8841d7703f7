// Copies bytes of the program's memory for the trace, without ever being the one to fault.
#pragma once

#include "tracepoints/events.h"

#include <stddef.h>

#define WORDS_FOR(bytes) (((bytes) + 7) / 8)

// For memory whose first byte the driver is about to touch. `size` may be wrong. Gives no bytes
// where they cannot be read.
struct trace_bytes peek(uint64_t *words, const void *memory, size_t size);

// For memory that may be gone altogether.
struct trace_bytes peek_late(uint64_t *words, const void *memory, size_t size);

// How many of `size` bytes make a sample.
size_t peek_sample_size(size_t size);
