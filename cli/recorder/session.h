// The one LTTng session of a private daemon.
#pragma once

#include "cli/recorder/daemon.h"

// `directory` is a canonical path.
bool ldc_session_start(const char *directory, GError **error);

// Returns once every event is in the files under `directory`.
bool ldc_session_stop(const LdcDaemon *daemon, const char *directory, GError **error);
