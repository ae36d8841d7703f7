// Triton's cubins hold their PTX without its source lines. Its cache has it whole.
#pragma once

#include <stddef.h>

// The PTX that this cubin was made from, and then a comment with the kernel's signature in Triton's
// IR. For the caller to free; NULL for any other cubin. `path` is that of its file, or NULL.
char *triton_find_ptx(const char *cubin, size_t size, const char *path);
