// NVRTC and the JIT linkers: keeps the PTX that each of their latest cubins was made from.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Whether the name is that of a function of theirs that the shim wraps. nvJitLink's may have its
// release as a suffix.
bool compilers_know(const char *symbol);

// A copy of the PTX that the image was made from, for the caller to free; or NULL.
char *compilers_find_ptx(const void *image);
