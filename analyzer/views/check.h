// What the formats of `check` print.
#pragma once

#include "analyzer/rules/report.h"
#include "analyzer/views/view.h"

typedef struct {
    const LdcReport *report;
    const LdcTotals *totals;
    GPtrArray *caveats; // sentences on what was not checked
    bool notes;         // text prints notes only if asked
} LdcVerdict;

void ldc_check_print_text(LdcOutput *output, const LdcVerdict *verdict);
void ldc_check_print_json(LdcOutput *output, const LdcVerdict *verdict);
