// What the analyzer needs to know of OpenCL's functions.
#pragma once

#include "analyzer/model/records.h"

// NULL for a name that is not one of them.
const LdcFunction *ldc_opencl_function(const char *name);
