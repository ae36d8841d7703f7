// Prints the result of `diff`.
#pragma once

#include "analyzer/views/diff/result.h"
#include "analyzer/views/output.h"

// `traces` are the folders of the two runs.
void ldc_diff_print_text(LdcOutput *output, const LdcDiffResult *result,
                         const char *const traces[2]);
void ldc_diff_print_json(LdcOutput *output, const LdcDiffResult *result,
                         const char *const traces[2]);
