// Queues of launches that wait for the other run. All but their ends lies in a temporary file.
#pragma once

#include "analyzer/views/diff/summary.h"

// All zeros is an empty queue.
typedef struct {
    GQueue head, chunks, tail;
    size_t tail_size;
} LdcBacklog;

void ldc_backlog_clear(LdcBacklog *backlog);

// Takes over the summary. The queues share `spill`, and lose launches once that has failed.
void ldc_backlog_push(LdcBacklog *backlog, LdcSpill *spill, LdcSummary *summary);

// The oldest, or NULL.
const LdcSummary *ldc_backlog_peek(LdcBacklog *backlog, LdcSpill *spill);
LdcSummary *ldc_backlog_pop(LdcBacklog *backlog, LdcSpill *spill);
