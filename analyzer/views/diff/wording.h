// Words for a difference, which the text and the JSON share. Results are freed with g_free().
#pragma once

#include "analyzer/views/diff/result.h"

// "17@damp", with the rank if there is one.
char *ldc_summary_name(const LdcSummary *launch);

// "global size", "scalar", "input" and so on.
const char *ldc_aspect_name(LdcAspect aspect);

// The argument's name in either run, else "#2"; NULL where the remark is on no argument.
char *ldc_remark_argument(const LdcDifference *difference, const LdcDiffRemark *remark);

// What one run had.
char *ldc_remark_value(const LdcDifference *difference, const LdcDiffRemark *remark, size_t side);

// The input that differs, or may; or NULL.
const LdcDiffRemark *ldc_difference_input(const LdcDifference *difference);

// What last wrote that input in one run: "16@damp at wave.c:103". NULL where it is not known.
char *ldc_remark_writer(const LdcDifference *difference, const LdcDiffRemark *remark, size_t side);

// Where to look for the cause, as a sentence.
char *ldc_difference_verdict(const LdcDifference *difference);
