// One process's trace, while LTTng still writes it.
//
// Babeltrace2 reads only files that no longer change. So the events are copied out in parts, each
// a small CTF trace of its own. All times here are on the trace's clock.
#pragma once

#include "cli/salvage/salvage.h"
#include "plugins/part.h"

typedef struct LdcGrowing LdcGrowing;

typedef struct {
    bool has_ended;       // no packet will be added
    bool is_gone;         // --keep has deleted its folder
    bool is_readable;     // its metadata is whole
    bool has_parts;       // since its start, or its latest restart
    bool is_flawed;       // events were lost, or its files were cut
    uint64_t begin;       // of its first packet that holds anything; UINT64_MAX before that
    uint64_t kept_since;  // --keep may have deleted the events up to this time
    uint64_t first_taken; // the time of the earliest event in the latest part, or UINT64_MAX
    uint64_t last_taken;  // that of the latest event in any part, or 0
    uint64_t clock_offset;
} LdcGrowth;

LdcGrowing *ldc_growing_new(const char *path);
void ldc_growing_free(LdcGrowing *trace);

// Stays valid, and changes with the trace.
const LdcGrowth *ldc_growing_state(const LdcGrowing *trace);

// Looks for new packets. `written` is the time up to which all events are in the files, or
// UINT64_MAX once the recording has ended.
void ldc_growing_scan(LdcGrowing *trace, uint64_t written);

// Updates `kept_since` and `is_gone`.
void ldc_growing_look_for_deletions(LdcGrowing *trace);

// Appends an LdcPacketSpan for each packet that has not been taken.
void ldc_growing_list_spans(const LdcGrowing *trace, GArray *spans);

// The time of the latest event that has been scanned, or 0.
uint64_t ldc_growing_last_event(LdcGrowing *trace);

// Moves the events up to `until` into the empty `folder`, as streams. False if some cannot be read
// or written; the trace must then be restarted.
bool ldc_growing_take(LdcGrowing *trace, uint64_t until, const char *folder);

// Makes a part of such a folder, or of an empty one. No event up to `whole_until` is missing.
bool ldc_growing_label(LdcGrowing *trace, const char *folder, LdcPartKind kind,
                       uint64_t whole_until);

// Drops the events up to `time`. A reader takes the later parts for a new trace, which it joins at
// the next restatement.
void ldc_growing_restart(LdcGrowing *trace, uint64_t time);
