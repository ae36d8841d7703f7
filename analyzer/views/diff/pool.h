// Holds the launches of one kernel that differ from the launch with the same number in the other
// run. Where several threads launch a kernel, its launch numbers depend on timing, so any equal
// launch of the other run counts as a partner.
#pragma once

#include "analyzer/views/diff/result.h"

// All zeros is an empty pool.
typedef struct {
    GQueue launches[2];
    bool is_full;    // further launches were dropped
    bool has_missed; // a dropped launch may have been some launch's partner
} LdcPool;

void ldc_pool_clear(LdcPool *pool);

// Takes over the launch. Counts it in `result`, unless that is NULL, if it finds a partner.
void ldc_pool_add(LdcPool *pool, size_t side, LdcSummary *launch, LdcTolerance tolerance,
                  LdcDiffResult *result);

// A's earliest launch with the one of B that is most like it; none unless both runs have some left.
LdcDifference ldc_pool_first_difference(const LdcPool *pool, LdcTolerance tolerance);
