// The options that `check` and `run` share.
#pragma once

#include "cli/reading.h"

typedef struct {
    gboolean notes;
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
