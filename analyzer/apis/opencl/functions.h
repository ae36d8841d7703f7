// OpenCL's functions, and the names of its statuses, constants and flags. See api.h for each.
#pragma once

#include "analyzer/model/api.h"

extern const LdcApi ldc_opencl_api;

const LdcFunction *ldc_opencl_function(const char *name);
const char *ldc_opencl_name_status(const LdcFunction *function, int32_t status);
char *ldc_opencl_name_value(const char *type, uint64_t value);
void ldc_opencl_list_names(GPtrArray *names);
void ldc_opencl_append_memory_flags(GString *out, uint64_t flags);
