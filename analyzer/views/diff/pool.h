// Launches of one kernel that found no equal partner by number. Where threads share the kernel,
// numbers fall as they will, and any equal launch of the other run is a partner.
#pragma once

#include "analyzer/views/diff/result.h"

// All zeros is an empty pool.
typedef struct {
    GQueue launches[2];
    bool is_full;    // launches were turned away
    bool has_missed; // a partner may have been among them
} LdcPool;

void ldc_pool_clear(LdcPool *pool);

// Takes over the launch. Counts it in `result`, unless that is NULL, if it finds a partner.
void ldc_pool_add(LdcPool *pool, size_t side, LdcSummary *launch, LdcTolerance tolerance,
                  LdcDiffResult *result);

// A's earliest launch with the one of B that is most like it; none unless both runs have some left.
LdcDifference ldc_pool_first_difference(const LdcPool *pool, LdcTolerance tolerance);
