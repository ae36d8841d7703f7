// Queues of launches that wait for their partners in the other run. Only the two ends of a queue
// are in memory; its middle is in a temporary file.
#pragma once

#include "analyzer/views/diff/summary.h"

// All zeros is an empty queue.
typedef struct {
    GQueue head, chunks, tail;
    size_t tail_size;
} LdcBacklog;

void ldc_backlog_clear(LdcBacklog *backlog);

// Takes ownership of the summary. All queues share `spill`; once a write to it has failed, they
// drop launches.
void ldc_backlog_push(LdcBacklog *backlog, LdcSpill *spill, LdcSummary *summary);

// The oldest, or NULL.
const LdcSummary *ldc_backlog_peek(LdcBacklog *backlog, LdcSpill *spill);
LdcSummary *ldc_backlog_pop(LdcBacklog *backlog, LdcSpill *spill);
