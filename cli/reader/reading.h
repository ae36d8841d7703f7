// Running one of the plugin's sinks over a trace folder.
#pragma once

#include <babeltrace2/babeltrace.h>
#include <glib.h>
#include <stdbool.h>

#include "plugins/outcome.h"

// Given to the sink if it has a text or a number, or its flag is set. A list ends with a NULL name.
typedef struct {
    const char *name;
    const char *text;
    bool flag;
    const unsigned *number;
} LdcParameterValue;

bt_value *ldc_parameters_new(const LdcParameterValue *parameters);

// Adds what the folder's manifests tell of the recording. `damage` has a further fault on each
// line.
bool ldc_parameters_add_facts(bt_value *map, const char *directory, const char *damage);

// One of the plugin's, yet to be connected; or NULL.
const bt_component_sink *ldc_add_sink(bt_graph *graph, const char *name, const bt_value *parameters,
                                      LdcOutcome *outcome, GError **error);

// A trace that is read a little at a time, so that two can keep in step.
typedef struct LdcReading LdcReading;

// May fork, so it must come before any reading is started. NULL with an error.
LdcReading *ldc_reading_open(const char *directory, GError **error);

// `outcome` must outlive the reading.
bool ldc_reading_start(LdcReading *reading, const char *sink_name,
                       const LdcParameterValue *parameters, LdcOutcome *outcome, GError **error);
bool ldc_reading_step(LdcReading *reading, bool *has_ended, GError **error);
void ldc_reading_free(LdcReading *reading);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LdcReading, ldc_reading_free)

bool ldc_read_trace(const char *directory, const char *sink_name,
                    const LdcParameterValue *parameters, LdcOutcome *outcome, GError **error);
