// Tells whether a launch was given a NaN or an infinity.
#pragma once

#include "analyzer/rules/nans/floats.h"

// From the best case to the worst.
typedef enum { LDC_INPUTS_FINE, LDC_INPUTS_PARTLY_SEEN, LDC_INPUTS_ODD } LdcInputs;

// `odd` holds the value that the launch left, which counts among integers too. With a size of 0
// integers do not count. With a size but no bytes, any bits of its class do.
LdcInputs ldc_classify_inputs(const LdcCommand *command, const LdcFloatScan *odd);
