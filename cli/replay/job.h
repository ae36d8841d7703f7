// One capture on its way to a runner, and back.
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
    unsigned repeat; // 0 without --repeat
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
    bool is_unavailable; // it failed as every capture of its interface would
} LdcReplayJob;

// The job is to be cleared after a failure too.
bool ldc_replay_prepare(LdcReplayJob *job, const LdcReplaySettings *settings, const char *folder,
                        GError **error);

// `words` are those of a tool to run the runner under, or none.
bool ldc_replay_run(LdcReplayJob *job, GStrvBuilder *words, GError **error);

void ldc_replay_note(LdcReplayJob *job, const char *format, ...) G_GNUC_PRINTF(2, 3);

void ldc_replay_job_clear(LdcReplayJob *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LdcReplayJob, ldc_replay_job_clear)
