// What the recorder, the shim and the reader agree on where new events replace the oldest: in a
// ring that overwrites itself, or in the files of `run --keep`.
#pragma once

#define TRACE_RING_VARIABLE "LDCHECKER_RING"

// The channel, and so the start of the stream files' names.
#define TRACE_RING_CHANNEL "ring"

// A file beside the saved streams: when the saving began, in nanoseconds of the trace's clock.
#define TRACE_RING_SAVED_AT ".saved-at"

// Under --keep, a file beside a process's streams: the time up to which events may have been
// deleted, on the same clock. It is 0 while none has been.
#define TRACE_KEPT_SINCE ".kept-since"

// An empty file in the trace folder, once --keep has deleted anything.
#define TRACE_PRUNED ".pruned"
