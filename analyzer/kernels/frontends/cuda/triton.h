// Names and types for the parameters of a Triton kernel, whose PTX has neither.
#pragma once

#include "analyzer/kernels/code.h"

// Whether the PTX of a CUDA module is Triton's.
bool ldc_triton_has_made(const char *ptx);

// They come from the signature in Triton's IR, which the shim adds to the PTX as a comment.
void ldc_triton_describe_parameters(LdcKernelCode *kernel, const char *ptx, const uint64_t *sizes,
                                    size_t count);
