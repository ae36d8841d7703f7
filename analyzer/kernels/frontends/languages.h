// The languages of kernels, by the names that the helper takes as its first argument.
#pragma once

#define LDC_LANGUAGE_OPENCL_C "opencl-c"
#define LDC_LANGUAGE_SPIRV "spirv"
#define LDC_LANGUAGE_PTX "ptx"
