// One of the two traces: turns what its model sees into summaries, for another thread to take.
#pragma once

#include "analyzer/model/model.h"
#include "analyzer/views/diff/summary.h"

typedef struct LdcRun LdcRun;

LdcRun *ldc_run_new(void);

// After the model is freed.
void ldc_run_free(LdcRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LdcRun, ldc_run_free)

void ldc_run_watch(LdcRun *run, LdcModel *model);
void ldc_run_finish(LdcRun *run, const LdcTotals *totals);

// The next launch or transfer to compare, or NULL. Its captures last as long as the run.
LdcSummary *ldc_run_take(LdcRun *run);

// The rest is for a finished run.
const LdcTotals *ldc_run_totals(const LdcRun *run);

// False, with an error, if its captures could not be kept or read.
bool ldc_run_check(const LdcRun *run, GError **error);

// Whether events that were later found to be lost may have changed what the summary says.
bool ldc_run_doubts(const LdcRun *run, const LdcSummary *summary);
