// The counts, bytes and times of a process, a rank or a whole trace.
#pragma once

#include "analyzer/model/locations.h"
#include "analyzer/views/stats/distribution.h"

#include <json.h>

typedef enum {
    LDC_FLOW_UPLOAD,
    LDC_FLOW_DOWNLOAD,
    LDC_FLOW_DEVICE_COPY,
    LDC_FLOW_HOST_COPY,
    LDC_FLOW_FILL,
    LDC_FLOW_MAP, // from here on, no time is known to be that of moving the bytes
    LDC_FLOW_UNMAP,
    LDC_FLOW_CREATION,
    LDC_FLOWS,
} LdcFlow;

typedef struct {
    const char *name; // interned or static
    uint64_t count, failed, bytes;
    uint64_t rated_bytes, rated_time; // of the transfers of which both are known
    LdcDistribution times;

    // Of a call site: where it is, and the commands that it enqueued.
    const LdcLocation *site;
    uint64_t timed_commands, device_time;
} LdcRow;

typedef enum {
    LDC_BY_KERNEL,
    LDC_BY_OPERATOR,
    LDC_BY_RANGE,
    LDC_BY_CALL,
    LDC_BY_SITE,
    LDC_GROUPINGS,
} LdcGrouping;

typedef struct {
    GHashTable *tables[LDC_GROUPINGS]; // sets of LdcRow
    LdcRow flows[LDC_FLOWS], builds, waits;
    uint64_t peak_memory; // of one process
    uint64_t busy, idle;
    uint64_t recorded_calls, timed_calls, commands, timed_commands, unsized_transfers;
    bool is_idle_coarse;
} LdcTally;

LdcTally *ldc_tally_new(void);
void ldc_tally_free(void *data);

// Makes the row if the table has none of that name and line. `site` is NULL but for a call site.
LdcRow *ldc_tally_row(GHashTable *table, const char *name, const LdcLocation *site);

void ldc_tally_merge(LdcTally *tally, const LdcTally *other);

// Adds the members that docs/stats.md lists for a trace and for each rank.
void ldc_tally_describe(const LdcTally *tally, json_object *object);

// Whether some percentile comes from a histogram.
bool ldc_tally_has_estimates(const LdcTally *tally);

// The number, or null.
static inline json_object *ldc_json_number_if(bool is_known, uint64_t number)
{
    return is_known ? json_object_new_uint64(number) : NULL;
}
