// What the analyzer needs to know of OpenCL's functions.
#pragma once

#include "analyzer/intake/records.h"

#include <glib.h>

// NULL for a name that is not one of them.
const LdcFunction *ldc_opencl_function(const char *name);

// Adds each name that a status or a value can have.
void ldc_opencl_list_names(GPtrArray *names);
