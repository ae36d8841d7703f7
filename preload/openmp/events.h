// Writes the events of the OMPT tool.
#pragma once

#include "preload/core/calls.h"

#include <omp-tools.h>

// Called once the runtime has accepted the tool.
void openmp_watch_forks(void);

// The first step of each callback: counts it, and describes its site to the trace. Returns whether
// recording is on.
bool openmp_enter(const void *site);

// Calls openmp_enter(), and writes a `call` event. Keeps errno.
void openmp_write(enum trace_function function, const void *site, struct trace_list arguments);

// EMIT_OMPT(parallel_end, site, region, task) writes the event that has this name in
// tracepoints/openmp_functions.h.
#define EMIT_OMPT(name, site, ...)                                                                \
    do {                                                                                          \
        const uint64_t emitted[] = {__VA_ARGS__};                                                 \
        openmp_write(TRACE_FUNCTION_##name, site, (struct trace_list){emitted, LENGTH(emitted)}); \
    } while (0)

// The number that the tool has given a task or a region; 0 for none.
static inline uint64_t number_of(const ompt_data_t *data)
{
    return data ? data->value : 0;
}

// A callback that the trace shows as a command on a device, such as a copy. Made for EMIT_CALL.
struct operation {
    enum trace_function function;
    const void *site;
    bool recorded;
    uint32_t seq;
    uint64_t began; // under --timing
};

void operation_begin(struct operation *operation, enum trace_function function, const void *site);

// Under --timing, records that the operation ran from operation_begin() until now. That is true
// only where the device is the host, which finishes each operation before the runtime returns.
void operation_write_times(const struct operation *operation);
