// The rules on accesses to the memory that --deep watches, and the count of what it could not.
#pragma once

#include "analyzer/model/commands.h"
#include "tracepoints/format.h"

typedef struct {
    uint64_t count;
    const LdcLocation *first;
} LdcUnwatched;

enum { LDC_WATCH_GAPS = TRACE_gap_device + 1 };

// A sentence for the summary, for the caller to free; NULL if nothing is missing for that reason.
char *ldc_unwatched_describe(const LdcUnwatched gaps[LDC_WATCH_GAPS], size_t reason);

// The reason's name in JSON.
const char *ldc_unwatched_cause(size_t reason);
