// The entries of `show --calls`, each of which gathers its call's results.
#pragma once

#include "analyzer/views/show/show.h"

// What a call's entry has after its "=": "?" if it did not return; NULL for a mere event.
const char *ldc_entry_result(const LdcEntry *entry);

// Takes over the entry.
typedef void LdcEntryTaker(void *data, LdcEntry *entry);

typedef struct LdcCallLog LdcCallLog;

// An entry is handed over when its call is made, and has `open_in` until the results are in.
LdcCallLog *ldc_call_log_new(LdcModel *model, LdcEntryTaker *take, void *data);
void ldc_call_log_free(LdcCallLog *log);

// The entry is about to be printed or freed, and can get no more results.
void ldc_call_log_forget(LdcCallLog *log, LdcEntry *entry);
