// Reads from a kernel's source which of its parameters it promises not to write through.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Drivers tell that only of a program built with -cl-kernel-arg-info, so this reads the text, with
// no preprocessor. Returns false, with nothing set, unless the source declares `void kernel(...)`
// just once, plainly, and with `count` parameters.
bool signature_find_constants(const char *source, const char *kernel, bool *is_constant,
                              size_t count);
