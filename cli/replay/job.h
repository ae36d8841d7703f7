// A job is the replay of one capture: it is prepared in a scratch folder, and run by a runner
// process.
#pragma once

#include "analyzer/kernels/kernels.h"
#include "cli/replay/capture.h"
#include "cli/replay/compare.h"

typedef struct LdcReplayInterface LdcReplayInterface;

// What holds for all captures.
typedef struct {
    bool is_deep;
    const char *device; // or NULL
    const char *source; // the absolute path of a file or a trace, or NULL
    LdcReplayTolerance tolerance;
    unsigned repeat;     // 0 without --repeat
    unsigned time_limit; // in seconds, for the simulation of one capture
    const char *scratch;
    LdcCompiler *compiler;
} LdcReplaySettings;

typedef struct {
    const LdcReplaySettings *settings;
    char *scratch;
    const LdcReplayInterface *interface;
    void *state; // the interface's own, or NULL
    json_object *manifest;
    json_object *program; // describes the staged files to the runner; or NULL
    LdcReplayCapture capture;
    GPtrArray *notes;    // sentences on what was not as captured, or not checked
    json_object *result; // the runner's, also of a failure; or NULL
    // It failed for lack of a runner or a device, as every capture of its interface would.
    bool is_unavailable;
} LdcReplayJob;

// The job is to be cleared after a failure too.
bool ldc_replay_prepare(LdcReplayJob *job, const LdcReplaySettings *settings, const char *folder,
                        GError **error);

// Runs the runner. `words` is the command line of a tool to run it under, or empty.
bool ldc_replay_run(LdcReplayJob *job, GStrvBuilder *words, GError **error);

void ldc_replay_note(LdcReplayJob *job, const char *format, ...) G_GNUC_PRINTF(2, 3);

void ldc_replay_job_clear(LdcReplayJob *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LdcReplayJob, ldc_replay_job_clear)
