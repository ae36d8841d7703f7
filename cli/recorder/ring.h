// The session of `--ring`: events stay in memory, overwrite the oldest, and are saved on demand.
#pragma once

#include "cli/recorder/buffers.h"

#include <glib.h>
#include <stdbool.h>

// Starts the session. `directory` is a canonical path, and `home` the daemon's.
bool ldc_ring_start(LdcRing ring, const char *directory, const char *home, GError **error);

// Puts the ring in place of what was saved before, which stays if this fails.
bool ldc_ring_save(const char *directory, GError **error);
