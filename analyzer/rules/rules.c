// The table of rules.
#include "analyzer/rules/rules.h"

#define LIST_RULE(name) &ldc_rule_##name,
const LdcRule *const ldc_rules[] = {LDC_RULES(LIST_RULE) NULL};

const char *ldc_severity_name(LdcSeverity severity)
{
    static const char *const names[] = {
        [LDC_ERROR] = "error", [LDC_WARNING] = "warning", [LDC_NOTE] = "note"};
    return names[severity];
}
