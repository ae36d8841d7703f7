// Counts, bytes, times and wastes of a trace. docs/stats.md describes the JSON.
#pragma once

#include "analyzer/model/model.h"

#include <json.h>

typedef struct LdcStats LdcStats;

// Subscribes to the model.
LdcStats *ldc_stats_new(LdcModel *model);

// Once the model has finished. The caller owns the result.
json_object *ldc_stats_to_json(LdcStats *stats, const LdcTotals *totals);

// Before the model is freed.
void ldc_stats_free(LdcStats *stats);
