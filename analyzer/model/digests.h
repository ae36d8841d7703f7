// A digest: the hash and the statistics of a whole argument, which the shim computes on the device.
#pragma once

#include "analyzer/intake/records.h"
#include "analyzer/values/types.h"

// Of the bytes taken as floats of one width.
typedef struct {
    uint64_t count, nans, infinities;
    uint64_t first_nan, first_infinity; // indices, where there is one
    uint64_t nan_bits;                  // of the first
    double minimum, maximum;            // of the finite ones; NaN where there is none
    double norm; // the root of the sum of their squares; NaN where that is out of range
} LdcStatistics;

typedef struct {
    uint64_t size; // in bytes, from where the argument points
    uint64_t hash; // equal bytes give an equal hash on any device
    bool has_doubles;
    unsigned format; // of `floats`, which then may be narrower than 32 bits
    LdcStatistics floats, doubles;
} LdcDigest;

// NULL for a record that makes no sense.
LdcDigest *ldc_digest_new(const LdcRecord *record);

// The statistics for memory of that type, or NULL where it holds more than floats of one width.
// Both may be NULL.
const LdcStatistics *ldc_digest_statistics(const LdcDigest *digest, const LdcType *element);
