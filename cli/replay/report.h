// What `replay` prints for one capture.
#pragma once

#include "cli/replay/job.h"

typedef enum {
    LDC_REPLAY_MATCHED,
    LDC_REPLAY_DIFFERED,
    LDC_REPLAY_UNCOMPARED, // it ran, but has no output to compare with
    LDC_REPLAY_SIMULATED,
    LDC_REPLAY_PARTLY_SIMULATED,
    LDC_REPLAY_SANITIZED,
    LDC_REPLAY_FAILED,
    LDC_REPLAY_VERDICTS,
} LdcReplayVerdict;

// One line on standard output, escaped so that it stays text.
void ldc_replay_print(const char *format, ...) G_GNUC_PRINTF(1, 2);

// The capture's first line, and its notes.
void ldc_replay_print_head(const LdcReplayJob *job, const char *verdict);

// Compares the outputs of a job that has run.
LdcReplayVerdict ldc_replay_report(LdcReplayJob *job, GError **error);
