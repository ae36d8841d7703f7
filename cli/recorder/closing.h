// What is done to the traces once the daemons are gone.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Recovers what torn buffers held, and stores checksums.
bool ldc_close_traces(const char *directory, GError **error);
