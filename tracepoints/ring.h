// What the recorder, the shim and the reader agree on about a ring that overwrites itself.
#pragma once

#include <stdint.h>

#define TRACE_RING_VARIABLE "LDCHECKER_RING"

// The channel, and so the start of the stream files' names.
#define TRACE_RING_CHANNEL "ring"

// A file beside the saved streams: when the saving began, in nanoseconds of the trace's clock.
#define TRACE_RING_SAVED_AT ".saved-at"

// A file in LTTNG_HOME that all processes map, as each overwrites the events of all.
#define TRACE_RING_METER "ldchecker-ring"

struct trace_ring_meter {
    uint64_t interval; // after so many bytes, a process describes its objects again
    _Atomic uint64_t written;
};
