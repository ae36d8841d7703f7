// A recording from start to end, for `run` and `record`.
#pragma once

#include "cli/follower/follower.h"
#include "cli/launcher/program.h"
#include "cli/options/recording.h"

typedef struct {
    int status; // a shell's for the program, or for the failure to start it
    LdcProgramEnd end;
    bool is_named;       // ldchecker named the folder itself
    bool is_empty;       // the program made no traced call, and nothing went wrong
    LdcFollower checker; // for the caller to finish, where the recording has a `checking`
} LdcRecorded;

// Fails only if the program never started, and then leaves nothing behind. Sets the status either
// way. Trouble after the start is said on standard error.
bool ldc_recording_run(LdcRecording *recording, LdcRecorded *recorded, GError **error);

// Returns the program's status, or dies of the signal that killed it.
int ldc_recorded_exit(const LdcRecorded *recorded);
