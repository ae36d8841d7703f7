// The program's live mappings.
#pragma once

#include "preload/opencl/calls/memory.h"

// Whether any view of the buffer with this number is mapped for writing. Reading it is undefined
// then (OpenCL 3.0, 5.5.4).
bool maps_has_writer(uint64_t number);

// The object is gone, and its mappings with it.
void maps_forget(const struct memory *memory);
