// The session of `--ring`: events stay in memory, overwrite the oldest, and are saved on demand.
#pragma once

#include "cli/recorder/buffers.h"
#include "cli/recorder/status.h"

#include <glib.h>
#include <stdbool.h>

// Starts the session. `directory` is a canonical path.
bool ldc_ring_start(LdcRing ring, const char *directory, struct trace_status *page, GError **error);

// Puts the ring in place of what was saved before, which stays if this fails.
bool ldc_ring_save(const char *directory, GError **error);
