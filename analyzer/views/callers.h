// The short stack that text shows under a location.
#pragma once

#include "analyzer/model/locations.h"
#include "analyzer/views/output.h"

// Prints a few whole lines: the library through which the call was made, and the callers above the
// location's label.
void ldc_print_callers(LdcOutput *output, const LdcLocation *location, const char *indent);
