// The private lttng-relayd of a live recording.
#pragma once

#include "cli/recorder/daemon.h"

// Starts it in the daemon's process group, writing under `directory`, and leaves its viewer's URL
// in the daemon's home. Returns the URL for the session.
char *ldc_relay_start(const LdcDaemon *daemon, const char *library, const char *directory,
                      GError **error);

// Once it has ended, moves what it wrote to where any other recording has it.
void ldc_relay_tidy(const char *directory);
