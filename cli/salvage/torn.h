// Recovers the events that lie around one which a dying process left half-written.
#pragma once

#include <glib.h>
#include <stdbool.h>

// The stream's file that takes them is named this, then its stream class and processor.
#define LDC_RECOVERED_PREFIX "recovered_"

// Moves the whole events of each leftover in `directory` to the one of `traces` that it is of.
bool ldc_torn_recover(const char *directory, const GPtrArray *traces, GError **error);
