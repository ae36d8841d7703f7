// The options that `run` and `record` share.
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "cli/options/checking.h"
#include "cli/verbs/verbs.h"

typedef struct {
    char *directory; // ldc_recording_run sets it to a rank's own, or if NULL to a new one
    char *sample, *sample_bytes, *frameworks;
    char *rank; // the only one to record, or NULL
    char *stop_at;
    char *relay;                 // the URL to which the trace goes, or NULL
    const LdcChecking *checking; // how to check while the program runs, or NULL
    gboolean is_live;
    uint64_t keep_bytes; // or 0
    char *ring;
    char *capture, *capture_limit;
    gboolean is_deep, guards, timing, libomp;
    GStrv command;
    bool tells_stalls; // on standard error, where the program waits for long
} LdcRecording;

void ldc_recording_clear(LdcRecording *recording);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LdcRecording, ldc_recording_clear)

// Adds the recording options to the verb's own, and parses them all.
bool ldc_recording_parse(LdcRecording *recording, GOptionContext *context, const LdcVerb *verb,
                         char **arguments, GError **error);

// That of the recorded program. `home` is its LTTng daemon's. NULL with an error.
GStrv ldc_recording_environment(const LdcRecording *recording, const char *shim, const char *home,
                                GError **error);
