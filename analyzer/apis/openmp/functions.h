// OpenMP's events, as the functions of the model.
#pragma once

#include "analyzer/intake/records.h"

#include <glib.h>

// NULL for a name that is not one of them.
const LdcFunction *ldc_openmp_function(const char *name);

// Adds each name that a status or a value can have.
void ldc_openmp_list_names(GPtrArray *names);
