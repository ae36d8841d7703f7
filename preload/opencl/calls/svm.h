// Shared virtual memory.
#pragma once

#include "preload/opencl/calls/memory.h"

// Copies what is known of the allocation that `pointer` lies in.
bool svm_find(const void *pointer, struct memory *copy);
