// Finds NaNs and infinities in samples and digests.
#pragma once

#include "analyzer/model/commands.h"

typedef struct {
    int class; // FP_NAN or FP_INFINITE
    const uint8_t *bytes;
    size_t size;
} LdcFloatScan;

// `sample` may be NULL.
LdcFloatScan ldc_scan_of(GBytes *sample, int class);

// Finds the first float of the scan's class at or after `from`.
bool ldc_scan_find(const LdcFloatScan *scan, const LdcType *element, size_t from, LdcRange *found);

// Where a digest puts the first odd float of one width.
typedef struct {
    uint64_t count;
    LdcRange first;
    uint64_t bits;
} LdcFloatTally;

// The sizes of the floats that the digest has counted, each a bit.
size_t ldc_digest_widths(const LdcDigest *digest);

// Empty for another width.
LdcFloatTally ldc_tally_of(const LdcDigest *digest, size_t width, int class);

// Whether the tally's first one is a float of the element's, and not padding or other bytes.
bool ldc_tally_is_meant(const LdcFloatTally *tally, const LdcType *element);

// The element of a launch's access; NULL where the memory holds no floats.
const LdcType *ldc_access_float_element(const LdcAccess *access);
