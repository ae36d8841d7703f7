// What the comparison of two runs has found.
#pragma once

#include "analyzer/model/model.h"
#include "analyzer/views/diff/comparison.h"

// A pair of launches, of which it owns copies; or one that the other run lacks. All zeros is none.
typedef struct {
    LdcSummary *launches[2];
    LdcComparison comparison;
} LdcDifference;

typedef struct {
    const char *kernel, *argument; // `argument` may be NULL
    uint64_t number, position;
    size_t index;
    LdcDeviation deviation;
} LdcGrowthStep;

enum { LDC_MAX_GROWTH_STEPS = 16 };

typedef struct {
    LdcTolerance tolerance;
    LdcTotals totals[2];
    LdcCompared coverage;
    LdcDifference first, first_unclear;
    uint64_t differing, unclear; // pairs of launches
    uint64_t differing_transfers, unclear_transfers;
    uint64_t launches[2]; // of each run
    uint64_t alone[2];    // of those, the ones without a partner
    LdcDifference first_alone[2];
    bool has_shared_kernels;
    struct {
        const char *kernel;
        uint64_t number, position;
    } first_by_statistics; // of the launches whose bytes differ while their statistics agree

    // Each step has at least twice the relative error of the one before, but for the last, which
    // has the largest.
    LdcGrowthStep growth[LDC_MAX_GROWTH_STEPS];
    size_t growth_count;
} LdcDiffResult;

void ldc_difference_clear(LdcDifference *difference);

// Copies the pair into `kept`, unless that already holds an earlier pair. Either launch may be
// NULL.
void ldc_difference_keep_first(LdcDifference *kept, const LdcSummary *a, const LdcSummary *b,
                               const LdcComparison *comparison);

// Adds a pair of launches to the coverage and to the growth of the error. The caller counts whether
// they differ.
void ldc_diff_result_count(LdcDiffResult *result, const LdcSummary *a, const LdcSummary *b,
                           const LdcComparison *comparison);

typedef enum {
    LDC_OUTCOME_SAME,
    LDC_OUTCOME_UNDECIDED, // bytes differ that were not judged one by one, or a trace is incomplete
    LDC_OUTCOME_DIFFERENT,
} LdcDiffOutcome;

LdcDiffOutcome ldc_diff_result_outcome(const LdcDiffResult *result);

void ldc_diff_result_clear(LdcDiffResult *result);

// The launch of A if there is one, else that of B; or NULL.
static inline const LdcSummary *ldc_difference_launch(const LdcDifference *difference)
{
    return difference->launches[0] ? difference->launches[0] : difference->launches[1];
}

// Whether the trace would show each launch that the run made, and the run came to its end.
static inline bool ldc_totals_has_all_launches(const LdcTotals *totals)
{
    return ldc_totals_is_complete(totals) && !totals->joined;
}

static inline bool ldc_diff_result_is_complete(const LdcDiffResult *result)
{
    return ldc_totals_has_all_launches(&result->totals[0]) &&
           ldc_totals_has_all_launches(&result->totals[1]);
}
