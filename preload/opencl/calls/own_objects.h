// The shim's own OpenCL objects, which the program must not notice.
#pragma once

#include "tracepoints/opencl.h"

// Each gives NULL on failure.
cl_mem own_buffer_new(cl_context context, cl_mem_flags flags, size_t size);
cl_program own_program_build(cl_context context, cl_device_id device, const char *source,
                             const char *options);

// Both take NULL. The driver keeps a buffer for the commands that use it.
void own_buffer_release(cl_mem buffer);
void own_program_release(cl_program program);

// The driver's count of a context's references.
cl_uint count_context_references(cl_context context);
// How many of those are due to the shim's own objects, and must be hidden from the program.
cl_uint own_references(cl_context context);
