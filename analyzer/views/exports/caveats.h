// The findings that an export shows, and what it says of its own gaps.
#pragma once

#include "analyzer/rules/report.h"
#include "analyzer/views/check/suppressions.h"
#include "analyzer/views/view.h"

// The findings that are not suppressed. Adds a sentence on the others to `caveats`.
GPtrArray *ldc_export_findings(const LdcReport *report, const LdcSuppressions *suppressions,
                               GPtrArray *caveats);

// Sentences on what the trace lacks, and on what was not checked.
GPtrArray *ldc_export_caveats(const LdcReport *report, const LdcTotals *totals);

// Prints each on standard error, since a file may be looked at much later, or by someone else.
void ldc_say_caveats(const GPtrArray *caveats);
