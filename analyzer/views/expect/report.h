// Words what became of a file of expectations.
#pragma once

#include "analyzer/views/expect/search.h"
#include "analyzer/views/view.h"

// In place of the number of failures, where there is none but the file is not known to be met.
#define LDC_EXPECT_UNDECIDED UINT64_MAX

// Returns the number of failures.
uint64_t ldc_expect_report(LdcOutput *output, LdcEvents *events, const LdcSearchResult *verdict,
                           const LdcTotals *totals);

static inline bool ldc_totals_has_all_calls(const LdcTotals *totals)
{
    return ldc_totals_is_complete(totals) && !totals->joined;
}
