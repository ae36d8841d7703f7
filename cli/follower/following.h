// The life of a follower's process: feeds a sink round after round, and then gives its verdict.
#pragma once

#include "cli/options/checking.h"
#include "tracepoints/status_page.h"

typedef enum {
    LDC_FOLLOW_CHECK, // for the verdict of `run`, at the lowest priority
    LDC_FOLLOW_SHOW,  // for --live
} LdcFollowerJob;

// Memory that the follower shares with ldchecker.
typedef struct {
    LdcOutcome outcome;
    LdcFollowed followed;
    _Atomic bool is_inexact; // see LdcRound
    _Atomic bool has_verdict;
} LdcFollowerPage;

typedef struct {
    LdcFollowerJob job;
    const char *directory;
    struct trace_status *status;
    const LdcChecking *checking;
    bool tells_news; // a check prints each finding when it is first seen
    bool keeps;      // under --keep
    // A byte comes on the first once the manifest is written; it ends without one if ldchecker was
    // killed. The second hangs up once the recorder has ended.
    int line, recorder;
    LdcFollowerPage *page;
} LdcFollowing;

void ldc_follow(const LdcFollowing *following);
