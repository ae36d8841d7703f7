// What the analyzer needs to know of CUDA's functions. No header of CUDA's is needed for it.
#pragma once

#include "analyzer/intake/records.h"

// NULL for a name that cannot be one of them.
const LdcFunction *ldc_cuda_function(const char *name);

// Puts the record of a CUDA call in the model's terms.
void ldc_cuda_adapt(LdcRecord *record);
