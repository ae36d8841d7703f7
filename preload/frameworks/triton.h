// Triton's cubins hold their PTX without its source lines. Its cache has it whole.
#pragma once

#include <stddef.h>
#include <stdint.h>

// The PTX that this cubin was made from, and then a comment with the kernel's signature in Triton's
// IR. For the caller to free; NULL for any other cubin. `path` is that of its file, or NULL.
char *triton_find_ptx(const char *cubin, size_t size, const char *path);

// Sets the trace_float_format of each parameter that points to narrow floats, by that comment.
void triton_read_formats(const char *ptx, uint8_t *formats, size_t count);
