// The rules. Each is defined in the file of its subject, and has a row here.
#pragma once

#include "analyzer/model/observer.h"

typedef enum { LDC_ERROR, LDC_WARNING, LDC_NOTE } LdcSeverity;

typedef struct {
    const char *name;
    LdcSeverity severity;
    // Its data is the LdcReport. NULL where another rule's observer serves both.
    const LdcObserver *observer;
} LdcRule;

// clang-format off
#define LDC_RULES(RULE) \
    RULE(kernel_writes_read_only) \
    RULE(kernel_reads_write_only) \
    RULE(host_writes_write_only) \
    RULE(host_reads_read_only)
// clang-format on

#define LDC_DECLARE_RULE(name) extern const LdcRule ldc_rule_##name;
LDC_RULES(LDC_DECLARE_RULE)

// Ends with NULL.
extern const LdcRule *const ldc_rules[];

const char *ldc_severity_name(LdcSeverity severity);
