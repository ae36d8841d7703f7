// Passes on the records of one MPI rank, and drops the others.
#pragma once

#include "analyzer/intake/feeder.h"

// Records held for a process that has yet to tell its rank.
enum { LDC_MAX_UNRANKED_RECORDS = 65536 };

typedef struct LdcSelector LdcSelector;

LdcSelector *ldc_selector_new(uint64_t rank, LdcFeeder *feeder);
void ldc_selector_free(LdcSelector *selector);

// Takes over the record, which is that of an event.
void ldc_selector_push(LdcSelector *selector, LdcRecord *record);
