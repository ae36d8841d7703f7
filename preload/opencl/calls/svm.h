// Shared virtual memory, and the unified shared memory of cl_intel_unified_shared_memory. The shim
// and the trace call both SVM.
#pragma once

#include "preload/opencl/calls/memory.h"

// Steps at each allocation and free. While it stays, an address lies in the same allocation.
extern _Atomic uint64_t svm_changes;

// Whether the pointer lies in an allocation. Locks no object.
bool svm_holds(const void *pointer);

// Copies what is known of the allocation that `pointer` lies in.
bool svm_find(const void *pointer, struct memory *copy);
