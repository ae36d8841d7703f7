// Debug files from the servers in DEBUGINFOD_URLS. This is the analyzer's only use of the network.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Nothing is fetched unless this is 1. `--debuginfod` sets it, so that it reaches every sink.
#define LDC_DEBUGINFOD_VARIABLE "LDCHECKER_DEBUGINFOD"

bool ldc_debuginfod_is_wanted(void);

// Fails where no server is named, or elfutils' library is not installed.
bool ldc_debuginfod_check(GError **error);

// The path of the file in the client's cache, to be freed with free(); or NULL.
char *ldc_debuginfod_fetch(const char *build_id);
