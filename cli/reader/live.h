// The viewer of `run --live`: prints what the private relay receives, while the program runs.
#pragma once

#include "cli/options/checking.h"

typedef struct {
    GPid process; // 0 where none runs
    int line;     // a socket to it
} LdcViewer;

// Returns once it follows the session of the recorder whose home is `home`.
bool ldc_viewer_start(LdcViewer *viewer, const char *home, const LdcChecking *checking,
                      GError **error);

// Returns once it has printed all that happened until now, or when a signal asks ldchecker to end.
// Signals must be held.
void ldc_viewer_stop(LdcViewer *viewer);
