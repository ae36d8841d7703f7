// ldchecker's end of a follower: a process that reads the trace while the program runs.
//
// However slow it is, and whatever becomes of it, ldchecker still passes signals on, and neither
// the program nor its trace is affected.
#pragma once

#include "cli/follower/following.h"
#include "cli/launcher/recorder.h"

typedef struct {
    GPid process; // 0 where none runs
    int line;     // a socket to it
    bool keeps;
    LdcFollowerPage *page;
} LdcFollower;

// Takes all but the descriptors and the pages from `wanted`.
bool ldc_follower_start(LdcFollower *follower, LdcFollowing wanted, const LdcRecorder *recorder,
                        GError **error);

// Once the manifest is written: returns when it has shown all, or when a signal asks ldchecker to
// end. Signals must be held.
void ldc_follower_finish_showing(LdcFollower *follower);

// Whether it has printed a finding. Ends its telling of further ones.
bool ldc_follower_has_told(const LdcFollower *follower);

// The conditions that the findings so far meet, as bits of LdcOutcome's `failures`.
unsigned ldc_follower_failures_so_far(const LdcFollower *follower);

// Once the manifest is written: has it print its verdict. False where it has none to give, or where
// a check of the whole trace is as quick or more exact.
bool ldc_follower_finish_checking(LdcFollower *follower, uint64_t *failures);

// Kills it, if it still runs.
void ldc_follower_clear(LdcFollower *follower);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LdcFollower, ldc_follower_clear)
