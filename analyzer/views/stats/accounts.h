// An observer that keeps a tally for each process, and adds it up when the process ends.
#pragma once

#include "analyzer/model/model.h"
#include "analyzer/views/stats/tally.h"

typedef struct {
    LdcTally *whole;
    GTree *ranks;              // of LdcTally, by rank
    GHashTable *processes;     // those that have not ended
    const LdcProcess *process; // the last one asked for, which saves most look-ups
    void *account;
} LdcAccounts;

LdcAccounts *ldc_accounts_new(LdcModel *model);
void ldc_accounts_free(LdcAccounts *accounts);
