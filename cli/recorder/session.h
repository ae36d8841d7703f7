// The one LTTng session of a private daemon.
#pragma once

#include "cli/recorder/watchdog.h"

// `directory` is a canonical path.
bool ldc_session_start(const char *directory, GError **error);

// Returns once every event is in the files under `directory`.
bool ldc_session_stop(LdcWatchdog *watchdog, const char *directory, GError **error);
