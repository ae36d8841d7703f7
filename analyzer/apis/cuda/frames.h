// Tells the frames of CUDA's runtime, and of the code that nvcc adds, from the program's own.
#pragma once

#include "analyzer/model/locations.h"

// Whether the file is a header of the toolkit, wherever that lies.
bool ldc_cuda_is_header(const char *file);

// How many of the innermost frames only pass on the program's call. Never all of them.
size_t ldc_cuda_count_runtime_frames(const LdcStackFrame *frames, size_t count);
