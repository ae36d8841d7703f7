// Programs on GCC's OpenMP runtime, which has no interface for tools.
#pragma once

#include <glib.h>
#include <stdbool.h>

#define LDC_LIBOMP "libomp.so.5"

// Fails unless LLVM's runtime, preloaded, can serve all that the program asks of libgomp.
bool ldc_libgomp_can_replace(const char *command, GError **error);

// Says why OpenMP's events may be missing. The program's libraries count only if `has_no_calls`:
// many of those that OpenCL and CUDA programs load bring libgomp along.
void ldc_libgomp_tell(const char *command, bool has_no_calls);
