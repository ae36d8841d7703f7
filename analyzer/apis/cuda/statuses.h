// The names of CUDA's statuses. The runtime and the driver give one number two names.
#pragma once

#include "analyzer/model/api.h"

// NULL for a status that is not known.
const char *ldc_cuda_name_status(const LdcFunction *function, int32_t status);

void ldc_cuda_list_statuses(GPtrArray *list);

typedef struct {
    int32_t status;
    LdcFailureKind kind;
    const char *meaning; // NULL for a status that is not explained
} LdcCudaMeaning;

// Never NULL.
const LdcCudaMeaning *ldc_cuda_find_meaning(int32_t status);
