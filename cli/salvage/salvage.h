// Gives Babeltrace2 only what it can read of some traces, without changing their files.
//
// A stream that is cut gives each whole event before the cut. A changed block costs the rest of its
// packet. Damaged metadata costs each packet from its first event whose declaration is gone. A
// damaged index or seal costs nothing, and the trace still counts as complete.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

// The clock at both ends of a packet.
typedef struct {
    uint64_t begin, end, size;
} LdcPacketSpan;

typedef struct {
    char *path;    // of a sound trace, or of the stand-in for a damaged one
    int64_t begin; // none of its events is earlier, in nanoseconds since 1970
} LdcReadable;

typedef struct {
    GArray *traces;  // of LdcReadable
    GString *damage; // a sentence on each line
    GArray *spans;   // of LdcPacketSpan
    bool is_running; // the traces are still being written
} LdcSalvage;

// Forks, so it must come before any thread. Fails if there are traces and none can be read.
bool ldc_salvage(LdcSalvage *salvage, const GPtrArray *traces, bool is_running, GError **error);
void ldc_salvage_clear(LdcSalvage *salvage);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LdcSalvage, ldc_salvage_clear)
