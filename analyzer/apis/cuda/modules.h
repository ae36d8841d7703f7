// The three forms of a CUDA module.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// "fatbin", "cubin" or "ptx"; NULL for anything else.
const char *ldc_module_format(const char *bytes, size_t size);

// Whether its header claims more bytes than there are.
bool ldc_module_is_cut(const char *bytes, size_t size);
