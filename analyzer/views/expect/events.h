// The calls of a trace that a file of expectations asks about.
#pragma once

#include "analyzer/model/api.h"
#include "analyzer/views/expect/script.h"

typedef struct {
    LdcCallText text; // its function is interned; only its result may be NULL
    uint64_t pid;
    int64_t time;
    uint64_t serial; // orders those of one time
    const LdcApi *api;
    bool is_query;
} LdcTracedCall;

typedef struct {
    const LdcScript *script;
    GArray *all;           // of LdcTracedCall
    GHashTable *functions; // each that the trace has, to whether a line names it
    GHashTable *lists;     // a pattern for functions to the GArray of indices into `all` that fit
    GHashTable *holders;   // the hash of a value to such a GArray; NULL until one is asked for
    GStringChunk *texts;
} LdcEvents;

LdcEvents *ldc_events_new(const LdcScript *script);
void ldc_events_free(LdcEvents *events);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LdcEvents, ldc_events_free)

// Keeps a copy if a line names its function, or if it is that function's first. In any order.
void ldc_events_add(LdcEvents *events, const LdcTracedCall *event);

// After the last one is added.
void ldc_events_sort(LdcEvents *events);

// Indices into `all`, in order.
typedef struct {
    const guint *next, *end;
} LdcCandidates;

// The events from `begin` up to `end` whose function fits the line.
LdcCandidates ldc_events_select(LdcEvents *events, const LdcExpectation *line, guint begin,
                                guint end);

// The events of any function that have the value. A few that lack it may be among them, as values
// are looked up by their hash.
LdcCandidates ldc_events_select_holders(LdcEvents *events, LdcSlice value, guint begin, guint end);

static inline const LdcTracedCall *ldc_events_at(const LdcEvents *events, guint index)
{
    return &g_array_index(events->all, LdcTracedCall, index);
}
