// What the formats of `check` print.
#pragma once

#include "analyzer/rules/report.h"
#include "analyzer/views/post_mortem.h"

typedef struct {
    const LdcReport *report;
    const LdcTotals *totals;
    GPtrArray *findings; // of the report, less the suppressed ones
    uint64_t suppressed;
    GPtrArray *caveats; // sentences on what was not checked
    bool notes;         // only JSON has the notes unasked
    const LdcPostMortem *post_mortem;
    bool coverage; // only JSON has it unasked
} LdcVerdict;

// Hands over the findings of an open `check` view that it has not handed over before.
void ldc_check_tell_news(void *view, void (*tell)(void *data, const LdcFinding *finding),
                         void *data);

// In place of the `finish` of an open `check` view: hands over its verdict, and prints nothing.
void ldc_check_judge(void *view, const LdcTotals *totals,
                     void (*take)(void *data, const LdcVerdict *verdict), void *data);

json_object *ldc_verdict_to_json(const LdcVerdict *verdict);

json_object *ldc_coverage_to_json(const LdcCoverage *coverage);

void ldc_check_print_coverage(LdcOutput *output, const LdcCoverage *coverage);
void ldc_check_print_finding(LdcOutput *output, const LdcFinding *finding);
void ldc_check_print_summary(LdcOutput *output, const LdcVerdict *verdict);
void ldc_check_print_text(LdcOutput *output, const LdcVerdict *verdict);
void ldc_check_print_json(LdcOutput *output, const LdcVerdict *verdict);
void ldc_check_print_sarif(LdcOutput *output, const LdcVerdict *verdict);
void ldc_check_print_suppressions(LdcOutput *output, const LdcVerdict *verdict);
