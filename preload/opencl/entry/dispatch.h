// Describes a platform's dispatch table. Used by the shim and by the trial program.
#pragma once

#include "tracepoints/opencl.h"

// Gives `say` a heading, and a line for each slot. The lines hold the driver's own text.
void dispatch_describe(const cl_icd_dispatch *loader, cl_platform_id platform, unsigned index,
                       void (*say)(const char *line));
