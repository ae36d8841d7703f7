// What ldchecker and ldchecker-recorder agree on.
//
//   ldchecker-recorder TRACE_FOLDER DAEMON_LIBRARY KEEP_BYTES [RELAY_URL]
//
// Once it records, it writes its LTTNG_HOME to standard output and closes that. It records until
// its standard input ends, as it also does when ldchecker is killed. It exits with 0 if the whole
// trace is on disk; otherwise the last line on standard error says what went wrong.
// If LDCHECKER_RING holds a number of bytes, it records into a ring of that size.
// Unless KEEP_BYTES is 0, it deletes the oldest files beyond that size.
#pragma once

// The channel, and so the start of the stream files' names, that holds the call sites alone.
#define LDC_SITE_CHANNEL "sites"
#define LDC_SITE_EVENT "ldchecker:site"

// Names the trace folder to the library that is preloaded into the daemons.
#define LDC_FOLDER_VARIABLE "LDCHECKER_FOLDER"

// If set, that library has the metadata written while the program runs.
#define LDC_EARLY_METADATA_VARIABLE "LDCHECKER_EARLY_METADATA"

#define LDC_SESSION "ldchecker"
