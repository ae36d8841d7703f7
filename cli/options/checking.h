// The options that `check` and `run` share.
#pragma once

#include "analyzer/views/check/conditions.h"
#include "cli/reader/reading.h"

typedef struct {
    gboolean notes, coverage;
    char *fail_on;
    unsigned failing;   // the conditions that `fail_on` names; until then, the verb's default
    char *rank;         // the only one to check, or NULL
    GStrv files;        // of suppressions
    char *suppressions; // the text of them all
} LdcChecking;

void ldc_checking_clear(LdcChecking *checking);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LdcChecking, ldc_checking_clear)

void ldc_checking_add_options(LdcChecking *checking, GOptionContext *context);

// Reads the files once, and now: one may be a pipe, and a bad line is told before any work is done.
bool ldc_checking_prepare(LdcChecking *checking, GError **error);

// `format` and `output` are the sink's parameters, and may be NULL.
bool ldc_checking_run(const LdcChecking *checking, const char *directory, const char *format,
                      const char *output, LdcOutcome *outcome, GError **error);

// Names the conditions that fail a check, where no finding already shows why it fails.
void ldc_checking_explain(unsigned failures);
