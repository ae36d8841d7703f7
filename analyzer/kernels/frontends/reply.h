// Reads the helper's reply. The helper works on untrusted source, so all of the reply is checked.
#pragma once

#include "analyzer/kernels/json.h"
#include "analyzer/kernels/slice.h"

// Builds a program from a reply that lists its kernels.
LdcCode *ldc_code_new(json_object *reply, const LdcUnit *units, size_t unit_count, GError **error);

// Reads the "types" and "parameters" of one kernel of the reply. False if they are malformed.
bool ldc_kernel_code_read_parameters(LdcKernelCode *kernel, json_object *description);

// Returns NULL if the description is malformed. The kernel's program owns the result.
LdcKernelSlice *ldc_slice_read(const LdcKernelCode *kernel, json_object *description);

// The same for a body. `description` may be NULL.
LdcBody *ldc_body_read(const LdcKernelCode *kernel, json_object *description);
