// Running one of the plugin's sinks over a trace folder.
#pragma once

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

bool ldc_read_trace(const char *directory, const char *sink_name,
                    const LdcParameterValue *parameters, LdcOutcome *outcome, GError **error);
