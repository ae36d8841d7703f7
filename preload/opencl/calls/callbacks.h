// Puts the shim around the program's callbacks, to record their entry and return.
#pragma once

#include "tracepoints/opencl.h"

typedef void CL_CALLBACK error_callback(const char *, const void *, size_t, void *);
typedef void CL_CALLBACK program_callback(cl_program, void *);
typedef void CL_CALLBACK free_callback(cl_command_queue, cl_uint, void *[], void *);

// Each replaces a callback and its data with the shim's. A NULL callback stays as it is.
void callbacks_wrap_error(error_callback **function, void **data);
void callbacks_wrap_free(free_callback **function, void **data);

// The same. `note_built` runs just before the program's callback.
void callbacks_wrap_build(program_callback **function, void **data,
                          void (*note_built)(cl_program program));
