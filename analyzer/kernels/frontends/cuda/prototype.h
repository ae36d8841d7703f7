// Gives a CUDA kernel its parameters.
#pragma once

#include "analyzer/kernels/code.h"

// Makes `count` parameters, with the types that `symbol` names. Returns false where it names none
// that agree with `sizes`; all are opaque values then.
bool ldc_cuda_read_prototype(LdcKernelCode *kernel, const char *symbol, const uint64_t *sizes,
                             size_t count);

// Gives a parameter of `size` bytes a type, spelled as the demangler does: "float const*". Returns
// false, and changes nothing, where that type has another size.
bool ldc_cuda_set_type(LdcCode *code, LdcParameter *parameter, const char *spelling, size_t size);
