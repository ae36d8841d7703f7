// The manual's page of rules, docs/rules.md, which is built into the program.
#pragma once

#include "analyzer/rules/rules.h"

typedef enum {
    LDC_MANUAL_SUMMARY, // the first paragraph, on one line
    LDC_MANUAL_PROSE,   // all before the examples
    LDC_MANUAL_WHOLE,
} LdcManualPart;

// Markdown from the rule's section, without its heading; "" where the page has none.
char *ldc_manual_text(const LdcRule *rule, LdcManualPart part);
