// The OMPT tool: how a runtime comes to call the shim, and the parts that it then starts.
#pragma once

#include "preload/openmp/events.h"

// Whether the runtime would load a tool of the program's choice if the shim offered none.
bool openmp_awaits_other_tool(void);

// For the runtime that holds this address, once it has finalized the tool. If it goes on working
// without the tool, the trace is told that events are missing.
void pauses_watch(const void *runtime);

// Each registers the callbacks of its part.
void host_start(ompt_set_callback_t set);
void offload_start(ompt_set_callback_t set);
