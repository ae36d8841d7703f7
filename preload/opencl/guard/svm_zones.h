// Shared virtual memory and unified shared memory with a guard zone at each end. The program gets a
// pointer into a larger allocation.
#pragma once

#include "preload/opencl/calls/memory.h"
#include "preload/opencl/guard/zones.h"

// Has the program's allocations padded from now on.
void svm_zones_attach(void);

// Describes the padded allocation, as seen from `pointer` within `memory`. False if it has no
// zones.
bool svm_zones_find(const struct memory *memory, const void *pointer, struct padded_view *view);
