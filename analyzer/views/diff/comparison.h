// Compares one launch, or one transfer, of each run.
#pragma once

#include "analyzer/views/diff/matches.h"

// In the order in which a launch is compared.
typedef enum {
    LDC_ASPECT_GLOBAL_SIZE,
    LDC_ASPECT_LOCAL_SIZE,
    LDC_ASPECT_OFFSET,
    LDC_ASPECT_SCALAR,
    LDC_ASPECT_INPUT,
    LDC_ASPECT_OUTPUT,
    LDC_ASPECT_PRESENCE, // only one run has the launch
} LdcAspect;

typedef struct {
    LdcAspect aspect;
    size_t indices[2]; // of the argument in each run
    LdcMatch match;
} LdcDiffRemark;

// How much was compared, and how. Each input and each output of a launch counts as one buffer,
// under the most thorough method that was used on it.
typedef struct {
    uint64_t launches, scalars, transfers;
    uint64_t by_hash, by_elements, by_statistics, by_first_bytes;
    // Buffers that were compared as far as the traces hold them, though a launch may touch more.
    uint64_t in_part;
    uint64_t unseen_buffers, unseen_arguments;
    uint64_t unsure_launches, unanalyzed_launches;
} LdcCompared;

typedef struct {
    LdcDiffRemark worst; // the first of the aspects that agree least
    // The first scalar or input whose agreement is unclear; all zeros if there is none.
    LdcDiffRemark suspect;
    LdcDiffRemark largest;  // the output with the largest relative deviation
    bool has_partial_input; // not all that the launch reads was compared
    bool has_close_input;
    LdcCompared coverage;
} LdcComparison;

LdcComparison ldc_compare_launches(const LdcSummary *a, const LdcSummary *b,
                                   LdcTolerance tolerance);

// Whether something could be compared, and nothing differs. For most pairs that do differ, this
// returns without reading their captures.
bool ldc_launches_agree(const LdcSummary *a, const LdcSummary *b, LdcTolerance tolerance,
                        LdcComparison *comparison);

void ldc_compared_add(LdcCompared *total, const LdcCompared *part);

// Whether there were buffers, and none was compared beyond its first bytes.
static inline bool ldc_compared_only_samples(const LdcCompared *compared)
{
    return !compared->by_hash && !compared->by_elements && !compared->by_statistics &&
           !compared->in_part && (compared->by_first_bytes || compared->unseen_buffers);
}

static inline bool ldc_comparison_differs(const LdcComparison *comparison)
{
    return comparison->worst.match.agreement == LDC_AGREEMENT_DIFFERENT;
}

static inline double ldc_deviation_relative(LdcDeviation deviation)
{
    return deviation.scale > 0 ? deviation.absolute / deviation.scale : 0;
}
