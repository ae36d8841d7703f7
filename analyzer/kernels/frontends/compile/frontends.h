// The front ends of the helper. Each turns kernels in its language into LLVM's form, and has the
// slicer describe them.
//
// A new language needs a folder here, a row in main.c, and a file in the folder above that makes
// its requests.
#pragma once

#include "analyzer/kernels/json.h"

// Fills in `reply`. `tool` is the helper's second argument, or NULL.
typedef void LdcFrontEnd(json_object *request, const char *tool, json_object *reply);

// Describes all kernels of a program. The tool is Clang.
LdcFrontEnd ldc_opencl_c_describe;

// The same for SPIR-V. The tool is llvm-spirv.
LdcFrontEnd ldc_spirv_describe;

// Describes one kernel.
LdcFrontEnd ldc_ptx_describe;
