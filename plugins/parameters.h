// The parameters that a sink is given by Babeltrace2.
#pragma once

#include "analyzer/views/view.h"

#include <babeltrace2/babeltrace.h>

typedef struct {
    LdcViewOptions view;
    const char *trace, *output, *file, *rank, *ending, *fault, *recorded_rank;
    bool is_running;
    LdcNumber processes, unrecorded;
} LdcSinkParameters;

// The texts last as long as `map`. Those that it lacks are NULL. A sink with a `help` takes only
// the parameters that it lists.
bool ldc_sink_parameters_read(LdcSinkParameters *parameters, const bt_value *map, const char *help,
                              GError **error);
