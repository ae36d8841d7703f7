// Compares the excerpts, or the digests, of one argument in two runs.
#pragma once

#include "analyzer/views/diff/summary.h"

// Floats agree where |a - b| <= absolute + relative * |a|.
typedef struct {
    double relative, absolute;
} LdcTolerance;

// From the best to the worst.
typedef enum {
    LDC_AGREEMENT_UNSEEN, // nothing could be compared
    LDC_AGREEMENT_SAME,
    LDC_AGREEMENT_CLOSE,   // within the tolerance
    LDC_AGREEMENT_UNCLEAR, // bytes differ, but may mean nothing
    LDC_AGREEMENT_DIFFERENT,
} LdcAgreement;

typedef struct {
    double absolute;
    double scale; // the largest magnitude among what was compared
} LdcDeviation;

// The bytes of one run at the place where the runs do not agree.
typedef struct {
    uint64_t offset;                // in the argument
    LdcMark mark;                   // of the number there; 0 where the type is unknown
    uint8_t size;                   // of `bytes`
    uint8_t bytes[LDC_FIRST_BYTES]; // that number; without a type, those from `offset` on
} LdcEvidence;

typedef struct {
    LdcAgreement agreement;
    bool is_of_digests;
    bool is_of_lengths;      // the lengths of the two ranges differ, whatever they hold
    const char *reason;      // why it is unclear
    LdcEvidence evidence[2]; // of excerpts: the first number that agrees least
    LdcDeviation deviation;
} LdcMatch;

typedef struct {
    const LdcSummary *launches[2];
    const LdcArgumentSummary *arguments[2];
} LdcArgumentPair;

// `moment` is LDC_BEFORE for a value and for what the launch reads, LDC_AFTER for what it writes.
// Of excerpts, at most `limit` bytes are compared.
LdcMatch ldc_match_excerpts(const LdcArgumentPair *pair, size_t moment, LdcTolerance tolerance,
                            uint64_t limit);
LdcMatch ldc_match_digests(const LdcArgumentPair *pair, size_t moment, LdcTolerance tolerance);

// Compares the sizes of the two arguments. The result is LDC_AGREEMENT_UNSEEN unless one launch may
// touch more numbers than the other's memory has room for.
LdcMatch ldc_match_lengths(const LdcArgumentPair *pair, size_t moment);

static inline bool ldc_tolerance_is_set(LdcTolerance tolerance)
{
    return tolerance.relative > 0 || tolerance.absolute > 0;
}
