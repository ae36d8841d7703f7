// Finishes a process's trace: recovers what a torn ring held, and seals the files.
#pragma once

#include "cli/recorder/watchdog.h"

// All of them, once the daemons are gone.
bool ldc_close_traces(const char *directory, GError **error);

// Those of the processes that have ended, while the recording goes on. Call it often. A seal then
// tells others that nothing more will come.
void ldc_close_ended_traces(const char *directory, const LdcWatchdog *watchdog);
