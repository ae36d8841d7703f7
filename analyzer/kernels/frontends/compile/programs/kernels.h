// Describes the kernels of an OpenCL program, from OpenCL C or from SPIR-V.
#pragma once

#include "analyzer/kernels/frontends/compile/slicer/slice.h"

// The module is flat, and is changed. Returns the reply's list of kernels, or NULL.
json_object *ldc_kernels_describe(const LdcLanguage *language, LLVMModuleRef module,
                                  GError **error);
