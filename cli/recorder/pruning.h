// `run --keep`: LTTng writes each stream as a series of files, and this deletes the oldest.
#pragma once

#include "tracepoints/status_page.h"

enum { LDC_PRUNING_MILLISECONDS = 50 }; // between two calls of ldc_prune_if_due()

// Also has the processes restate their objects. Until it is called, the others do nothing.
void ldc_pruning_start(struct trace_status *page, uint64_t bytes);

void ldc_prune(const char *directory);

// The same, if much has been written or some time has passed.
void ldc_prune_if_due(const char *directory);
