// The findings of `replay --deep`, whichever tool saw them: one for each cause, with a count.
#pragma once

#include "analyzer/rules/rules.h"
#include "cli/replay/capture.h"

typedef struct {
    const LdcRule *rule;
    char *place, *message, *first;
    char *fix; // or NULL
    GPtrArray *lines;
    uint64_t count;
} LdcDeepFinding;

// Those of all captures so far.
typedef struct {
    GPtrArray *findings; // in the order of their discovery
    GHashTable *causes;
} LdcDeepFindings;

LdcDeepFindings ldc_deep_findings_new(void);

// Returns a new finding for the caller to describe, or NULL where `count` was added to an earlier
// finding with the same cause.
LdcDeepFinding *ldc_deep_findings_add(LdcDeepFindings *deep, const LdcReplayCapture *capture,
                                      const LdcRule *rule, const char *cause, uint64_t count);

void ldc_deep_findings_print(const LdcDeepFindings *deep);
void ldc_deep_findings_clear(LdcDeepFindings *deep);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LdcDeepFindings, ldc_deep_findings_clear)
