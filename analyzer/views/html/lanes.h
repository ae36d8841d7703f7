// The lanes of the report's timeline, one for each process, thread and queue, and the host's calls
// on them. What exceeds the report's limits is only counted.
#pragma once

#include "analyzer/views/tasks/graph.h"

#include <stdio.h>

typedef struct LdcLanes LdcLanes;

LdcLanes *ldc_lanes_new(void);
void ldc_lanes_free(LdcLanes *lanes);

// Indices in the report. Past a limit, all further lanes of a kind are one.
guint ldc_lanes_process(LdcLanes *lanes, const LdcProcess *process);
guint ldc_lanes_thread(LdcLanes *lanes, const LdcProcess *process, uint32_t tid);
guint ldc_lanes_queue(LdcLanes *lanes, const LdcProcess *process, const LdcQueue *queue);

// Nanoseconds from the first time that was asked for, so that JavaScript's numbers can hold them.
int64_t ldc_lanes_time(LdcLanes *lanes, int64_t time);

// `duration` is negative where only the moment of the call is known.
void ldc_lanes_add_call(LdcLanes *lanes, guint thread, const LdcFunction *function,
                        const LdcLocation *location, int64_t begin, int64_t duration);

// Adds a stretch of an OpenMP task.
void ldc_lanes_add_task(LdcLanes *lanes, const LdcStretch *stretch);

// Counts something that the report has no room for.
void ldc_lanes_sum(LdcLanes *lanes, guint index, int64_t begin);

// Writes members of the report's object.
void ldc_lanes_write(const LdcLanes *lanes, FILE *stream);

// Adds a sentence on the calls and tasks that were only counted, if any were.
void ldc_lanes_add_caveat(const LdcLanes *lanes, GPtrArray *caveats);
