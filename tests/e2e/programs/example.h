// What the examples of docs/rules.md take for granted.
#pragma once

#include "case.h"

static float host[1024];

static inline cl_kernel new_only_kernel(const char *source)
{
    char name[64];
    MUST(sscanf(source, "kernel void %63[a-z]", name) - 1);
    return new_kernel(source, name, "");
}
#define new_kernel new_only_kernel

static inline void launch(cl_command_queue on, cl_kernel kernel, size_t items)
{
    clEnqueueNDRangeKernel(on, kernel, 1, NULL, &items, NULL, 0, NULL, NULL);
}
