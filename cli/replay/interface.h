// What `replay` does differently for each programming interface. One that is new needs a
// descriptor, a row in interfaces.c, and a runner.
#pragma once

#include "cli/replay/deep.h"
#include "cli/replay/report.h"

struct LdcReplayInterface {
    const char *name;         // a manifest's "interface"
    const char *title;        // as messages spell it
    const char *runner;       // the part of the installation that runs a capture
    const char *runner_needs; // what a build must find to have that part; NULL if each has it

    // Refuses a capture that the interface could not have made. May be NULL.
    bool (*check_capture)(const LdcReplayJob *job, GError **error);

    // Copies the program to the job's scratch folder. `program` is as in a manifest, or NULL, and
    // its files are in `folder`. `replacement`, if not NULL, is the user's file in their place.
    bool (*stage_program)(LdcReplayJob *job, json_object *program, const char *folder,
                          const char *replacement, GError **error);
    void (*free_state)(void *state);

    // Fits the arguments to the staged kernel's parameters. NULL where the runner does that.
    bool (*match_parameters)(LdcReplayJob *job, const char *folder, bool has_manifest,
                             GError **error);

    // For a launch that faulted or differed. The first fails where the replay itself may be the
    // cause. The second notes what the launch may have read that the capture lacks. May be NULL.
    bool (*check_outcome)(const LdcReplayJob *job, GError **error);
    void (*note_gaps)(LdcReplayJob *job);

    // The user's name for a header that the analysis knows by `path`. NULL where it is the same.
    const char *(*name_header)(const LdcReplayJob *job, const char *path);

    // Runs a prepared job for --deep. Sets `error` if the verdict is LDC_REPLAY_FAILED.
    LdcReplayVerdict (*examine)(LdcDeepFindings *deep, LdcReplayJob *job, GError **error);
};

// Ends with NULL. A capture without a manifest is of the first.
extern const LdcReplayInterface *const ldc_replay_interfaces[];
