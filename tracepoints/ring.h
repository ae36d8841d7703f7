// What the recorder, the shim and the reader agree on about a ring that overwrites itself.
#pragma once

#define TRACE_RING_VARIABLE "LDCHECKER_RING"

// The channel, and so the start of the stream files' names.
#define TRACE_RING_CHANNEL "ring"

// A file beside the saved streams: when the saving began, in nanoseconds of the trace's clock.
#define TRACE_RING_SAVED_AT ".saved-at"
