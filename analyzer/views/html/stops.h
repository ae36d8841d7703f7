// Where each process that left no end marker stood when its trace stopped, for the page to open on.
#pragma once

#include "analyzer/model/model.h"
#include "analyzer/views/html/lanes.h"

#include <json.h>

typedef struct LdcStops LdcStops;

// Subscribes to the model.
LdcStops *ldc_stops_new(LdcModel *model, LdcLanes *lanes);
void ldc_stops_free(LdcStops *stops);

// An array with an object for each such process. The caller owns it.
json_object *ldc_stops_to_json(const LdcStops *stops);

// Whether the trace of the command's process has stopped before the command was seen to finish.
static inline bool ldc_command_is_cut_off(const LdcCommand *command)
{
    const LdcProcess *process = command->call.process;
    return process->is_closed && !process->has_end && !ldc_command_is_finished(command);
}
