// CUDA's functions. No header of CUDA's is needed for them.
#pragma once

#include "analyzer/model/api.h"

extern const LdcApi ldc_cuda_api;

// See api.h for these.
const LdcFunction *ldc_cuda_function(const char *name);
const LdcFunction *ldc_cuda_find_called(const LdcFunction *function, const LdcStackFrame *frames,
                                        size_t count);
void ldc_cuda_adapt(LdcRecord *record);

// From the table in roles.c.
LdcRole ldc_cuda_role(const char *name);
LdcObjectKind ldc_cuda_released_kind(const char *name);
