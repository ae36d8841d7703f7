// Prints which lines of a file of expectations were not met.
#pragma once

#include "analyzer/views/expect/search.h"
#include "analyzer/views/view.h"

// Returned in place of the number of failures where no line failed, but some line could not be
// decided.
#define LDC_EXPECT_UNDECIDED UINT64_MAX

// Returns the number of failures.
uint64_t ldc_expect_report(LdcOutput *output, LdcEvents *events, const LdcSearchResult *verdict,
                           const LdcTotals *totals);

static inline bool ldc_totals_has_all_calls(const LdcTotals *totals)
{
    return ldc_totals_is_complete(totals) && !totals->joined;
}
