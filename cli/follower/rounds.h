// Cuts a recording that still grows into rounds: for each process a part, all up to the same time.
//
// One after the other, the rounds hold the events in the order in which `check` would read them.
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "tracepoints/status_page.h"

typedef struct LdcRounds LdcRounds;

typedef struct {
    GArray *parts;   // of LdcReadable; the reader empties it
    bool has_more;   // another round will follow
    bool is_behind;  // its events are in the files already
    bool is_inexact; // a reading of the whole trace may differ from that of the rounds so far
    uint64_t bytes;
    int64_t time; // up to which the rounds hold all events, in nanoseconds since 1970; or 0
} LdcRound;

// `scratch` is an empty folder for the parts. With `keeps_order`, a round stays some seconds behind
// a process that falls silent, so that one which has ended is closed before any later event.
LdcRounds *ldc_rounds_new(const char *directory, const struct trace_status *status,
                          const char *scratch, bool keeps_order);
void ldc_rounds_free(LdcRounds *rounds);

// Stays valid, and changes with each round. The first is empty.
LdcRound *ldc_rounds_current(LdcRounds *rounds);

// Replaces the last round's files. `has_ended` once the recorder has.
void ldc_rounds_advance(LdcRounds *rounds, bool has_ended);

// The LdcPacketSpans of what is in the files and in no round yet.
GArray *ldc_rounds_list_rest(const LdcRounds *rounds);

// What no round holds, in a sentence on each line. It is empty if that is nothing.
char *ldc_rounds_describe_skipped(const LdcRounds *rounds);
