// What ldchecker and ldchecker-recorder agree on.
//
//   ldchecker-recorder TRACE_FOLDER DAEMON_LIBRARY [RELAY]
//
// Once it records, it writes its LTTNG_HOME to standard output and closes that. It records until
// its standard input ends, as it also does when ldchecker is killed. It exits with 0 if the whole
// trace is on disk; otherwise the last line on standard error says what went wrong.
// If LDCHECKER_RING holds a number of bytes, it records into a ring of that size.
#pragma once

// The channel, and so the start of the stream files' names, that holds the call sites alone.
#define LDC_SITE_CHANNEL "sites"
#define LDC_SITE_EVENT "ldchecker:site"

// Names the trace folder to the library that is preloaded into the daemons.
#define LDC_FOLDER_VARIABLE "LDCHECKER_FOLDER"

// If set, that library has the metadata written while the program runs.
#define LDC_EARLY_METADATA_VARIABLE "LDCHECKER_EARLY_METADATA"

#define LDC_SESSION "ldchecker"

// RELAY is the URL to which the trace goes, or this word for a live session with a relay of its
// own. That writes to the trace folder, and the URL for its viewer is in a file of the home.
#define LDC_PRIVATE_RELAY "live"
#define LDC_LIVE_URL_FILE "live-url"
