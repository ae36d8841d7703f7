// ldchecker's end of the ldchecker-recorder process.
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "tracepoints/status_page.h"

typedef struct {
    char *home; // the program's LTTNG_HOME: a short, private folder that ends with the recording
    const char *relay;           // set before the start: see recorder/protocol.h; or NULL
    uint64_t keep_bytes;         // likewise; or 0
    struct trace_status *status; // stays mapped when the home is gone
    GPid process;
    int lifeline; // closing it ends the recording
    int messages;
} LdcRecorder;

// `directory` is a canonical path. After a failure there is nothing to stop.
bool ldc_recorder_start(LdcRecorder *recorder, const char *directory, GError **error);

// Returns once the trace is on disk and the daemons are gone.
bool ldc_recorder_stop(LdcRecorder *recorder, GError **error);
