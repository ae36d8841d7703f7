// What the parts of the OMPT tool share.
#pragma once

#include "preload/core/calls.h"

#include <omp-tools.h>

// Counts one of the runtime's callbacks, and tells the trace where its site lies. Returns whether
// tracing is on.
bool openmp_enter(const void *site);

void openmp_write(enum trace_function function, const void *site, struct trace_list arguments);

// TELL(parallel_end, site, region, task) writes a row of tracepoints/openmp_functions.h.
#define TELL(name, site, ...)                                                               \
    do {                                                                                    \
        const uint64_t told[] = {__VA_ARGS__};                                              \
        openmp_write(TRACE_FUNCTION_##name, site, (struct trace_list){told, LENGTH(told)}); \
    } while (0)

// The number of a task or a region; 0 for none.
static inline uint64_t number_of(const ompt_data_t *data)
{
    return data ? data->value : 0;
}

// Whether the runtime will load a tool of its own accord, unless the shim takes the place.
bool openmp_awaits_other_tool(void);

// A new handle of the library that holds this address; or NULL.
void *openmp_open_library_at(const void *address);

// Once the runtime that holds this address has let go of the tool: tells the trace if it goes on.
void pauses_watch(const void *runtime);

// Each sets its part's callbacks.
void host_start(ompt_set_callback_t set);
void offload_start(ompt_set_callback_t set);
