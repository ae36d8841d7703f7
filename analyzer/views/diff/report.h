// Prints the result of `diff`.
#pragma once

#include "analyzer/views/diff/result.h"
#include "analyzer/views/output.h"

void ldc_diff_print_text(LdcOutput *output, const LdcDiffResult *result);
void ldc_diff_print_json(LdcOutput *output, const LdcDiffResult *result);
