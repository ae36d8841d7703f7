// The one LTTng session of a private daemon.
#pragma once

#include "cli/recorder/watchdog.h"

typedef struct {
    const char *directory; // a canonical path
    const char *relay;     // the URL to which the trace goes instead, or NULL
    uint64_t keep_bytes;   // unless 0, each stream is written as a series of files
} LdcDestination;

bool ldc_session_start(const LdcDestination *destination, GError **error);

// Returns once every event is in the files of the destination.
bool ldc_session_stop(LdcWatchdog *watchdog, const LdcDestination *destination, GError **error);

// Has the events so far written, while the recording goes on.
void ldc_session_flush(struct trace_status *status);
