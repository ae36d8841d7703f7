// The table of rules, and their start on a model.
#include "analyzer/rules/rules.h"

#include "analyzer/rules/report.h"

#define LIST_RULE(name) &ldc_rule_##name,
const LdcRule *const ldc_rules[] = {LDC_RULES(LIST_RULE) NULL};

const char *ldc_severity_name(LdcSeverity severity)
{
    static const char *const names[] = {
        [LDC_ERROR] = "error", [LDC_WARNING] = "warning", [LDC_NOTE] = "note"};
    return names[severity];
}

// Observers hear of things in the order of their subscriptions. The report's own comes last, as it
// clears `is_call_explained` once all rules have seen the call.
LdcReport *ldc_report_new(LdcModel *model)
{
    LdcReport *report = g_new(LdcReport, 1);
    ldc_report_init(report);
    for (const LdcRule *const *rule = ldc_rules; *rule; rule++) {
        if ((*rule)->observer)
            ldc_model_subscribe(model, (*rule)->observer, report);
    }
    for (const LdcApi *const *api = ldc_apis; *api; api++) {
        for (const LdcObserver *const *rules = (*api)->rules; rules && *rules; rules++)
            ldc_model_subscribe(model, *rules, report);
    }
    report->libraries = ldc_libraries_new(model);
    report->demotions = ldc_demotions_new(model, report);
    ldc_guards_init(&report->guards);
    ldc_model_subscribe(model, &ldc_guards_observer, report);
    ldc_model_subscribe(model, &ldc_report_observer, report);
    return report;
}

void ldc_report_free(LdcReport *report)
{
    ldc_report_clear(report);
    ldc_libraries_free(report->libraries);
    ldc_demotions_free(report->demotions);
    ldc_guards_clear(&report->guards);
    g_free(report);
}
