// Compares an output with what was captured, number by number.
#pragma once

#include "cli/replay/element.h"

// Two floating-point numbers agree if |actual - expected| <= absolute + relative * |expected|.
typedef struct {
    double relative, absolute;
} LdcReplayTolerance;

// One number of a buffer.
typedef struct {
    size_t index; // of its element
    LdcElementRow row;
    size_t lane; // within the row
    long double actual, expected;
} LdcComparedNumber;

typedef struct {
    long double amount;
    LdcComparedNumber place;
} LdcLargestDifference;

typedef struct {
    uint64_t values;
    uint64_t unequal, differing; // the latter by more than the tolerance
    LdcComparedNumber first;     // of the differing
    // Of the unequal. Infinite where one of the two is not finite; no ULP for integers.
    LdcLargestDifference absolute, relative, ulp;
} LdcOutputComparison;

// Any two NaNs are equal, as are the two zeros. Bytes after the last whole element are compared
// as the elements that they begin.
LdcOutputComparison ldc_compare_output(const LdcElement *element, const uint8_t *actual,
                                       const uint8_t *expected, size_t size,
                                       LdcReplayTolerance tolerance);
