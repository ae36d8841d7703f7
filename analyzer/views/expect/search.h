// Looks for events that meet a file's lines, and for values of its groups with which all do.
#pragma once

#include "analyzer/views/expect/events.h"

// The most comparisons of a line with an event, counted from when the search first backtracks.
enum { LDC_MAX_RETRIES = 10000000 };

// A line that is not met.
typedef struct {
    const LdcExpectation *line;
    guint begin, end; // the events among which it was looked for
    uint64_t found;   // of a count
    guint excess;     // the first event beyond the count's upper bound
    LdcGroups groups;
} LdcMiss;

typedef struct {
    GArray *misses;                    // of LdcMiss, by line
    size_t reached;                    // the lines from this one on were not all checked
    const LdcExpectation *given_up_at; // whose miss only tells how far the search came; or NULL
} LdcSearchResult;

LdcSearchResult ldc_search(LdcEvents *events, uint64_t retries);
