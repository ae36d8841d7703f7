// Aligns the launches of two runs as they stream in. Side 0 is run A, and side 1 is run B.
#pragma once

#include "analyzer/views/diff/result.h"
#include "analyzer/views/diff/run.h"

typedef struct LdcDiff LdcDiff;

LdcDiff *ldc_diff_new(LdcTolerance tolerance);
void ldc_diff_free(LdcDiff *diff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LdcDiff, ldc_diff_free)

// Pairs a kernel of A with one of B that has another name. False if either is paired already.
bool ldc_diff_map(LdcDiff *diff, const char *in_a, const char *in_b);

// Whether the run has launched the kernel so far.
bool ldc_diff_has_seen(const LdcDiff *diff, size_t side, const char *kernel);

// Takes over the summary of a launch or a transfer.
void ldc_diff_add(LdcDiff *diff, size_t side, LdcSummary *launch);

// The run has no more launches.
void ldc_diff_end(LdcDiff *diff, size_t side);

// The side to read next, of those that have not ended: the one that has less waiting.
size_t ldc_diff_lagging_side(const LdcDiff *diff);

// After both have ended. The result lasts as long as `diff`; it is NULL with an error.
const LdcDiffResult *ldc_diff_finish(LdcDiff *diff, LdcRun *const runs[2], GError **error);
