// Runs the rules on a model, and collects what they find and what they could not check.
#pragma once

#include "analyzer/model/model.h"
#include "analyzer/rules/coverage.h"
#include "analyzer/rules/findings.h"
#include "analyzer/rules/guards/guards.h"
#include "analyzer/rules/host/watches.h"
#include "analyzer/rules/libraries/demotions.h"
#include "analyzer/rules/libraries/ownership.h"

// Hears of each occurrence of a finding on two commands. A new finding is not worded yet.
typedef void LdcPairHandler(void *data, const LdcFinding *finding, const LdcCommand *earlier,
                            const LdcCommand *later);

struct LdcReport {
    GPtrArray *findings; // of LdcFinding, in the order of their discovery
    LdcCoverage coverage;
    uint64_t uncompared;   // commands that were not compared with all unordered ones
    uint64_t paused_calls; // made while the program had paused checking
    LdcGuards guards;
    LdcUnwatched unwatched[LDC_WATCH_GAPS];

    LdcPairHandler *on_pair; // may be NULL
    void *pair_data;

    // The rules follow a pause like any other stretch, so that they are right after it. What they
    // find there is kept apart, and never shown.
    GPtrArray *left_out;
    GHashTable *causes;
    LdcLibraries *libraries;
    LdcDemotions *demotions;
    uint64_t findings_made;
    int64_t latest;
    bool is_call_explained; // an error has been found in the current call
};

// What makes two occurrences in one test one finding.
struct LdcCause {
    const LdcRule *rule;
    const LdcCall *call;
    const LdcCommand *command; // in place of `call`
    const LdcCommand *earlier; // that conflicts with `command`, or NULL; no part of the cause
    uint64_t detail;           // a parameter's index, say
    const void *other;         // a second label or name, by its address
};

// Subscribes all rules to the model. These two are in rules.c.
LdcReport *ldc_report_new(LdcModel *model);
void ldc_report_free(LdcReport *report);

// For those two: the findings and the coverage alone, and the observer that keeps them.
void ldc_report_init(LdcReport *report);
void ldc_report_clear(LdcReport *report);
extern const LdcObserver ldc_report_observer;

// Returns a new finding for the rule to word, or NULL where it only counted a known one.
LdcFinding *ldc_report_add(LdcReport *report, const LdcCause *cause);

// The finding of a cause that was added, unless it was withdrawn since; else NULL.
LdcFinding *ldc_report_find(const LdcReport *report, const LdcCause *cause);

// Whether a search in the launch of `access` found a witness. Notes one that could not tell.
static inline bool ldc_report_search(LdcReport *report, const LdcAccess *access,
                                     LdcOpenQuestion question, LdcSearch search)
{
    if (search == LDC_SEARCH_UNKNOWN)
        ldc_coverage_leave_open(&report->coverage, access->command, question);
    return search == LDC_SEARCH_FOUND;
}
