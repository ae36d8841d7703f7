// Recovers the events that lie around one which a dying process left half-written.
//
// If the last events of two threads could each be the torn one, both are left out and counted as
// lost.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

// The stream's file that takes them is named this, then its stream class and processor.
#define LDC_RECOVERED_PREFIX "recovered_"

// When a leftover in `directory` was last written, in seconds since 1970; 0 if there is none.
int64_t ldc_torn_latest_leftover(const char *directory);

// Moves the whole events of each leftover in `directory` to the one of `traces` that it is of.
// `now` is the time on the traces' clock.
bool ldc_torn_recover(const char *directory, const GPtrArray *traces, uint64_t now, GError **error);
