// The names of CUDA's statuses. The runtime and the driver give one number two names.
#pragma once

#include <glib.h>
#include <stdint.h>

// Each gives NULL for a status that it does not know.
const char *ldc_cuda_runtime_status(int32_t status);
const char *ldc_cuda_driver_status(int32_t status);

void ldc_cuda_list_statuses(GPtrArray *list);
