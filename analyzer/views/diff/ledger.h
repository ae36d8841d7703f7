// Which bytes of a process's memory surely hold values, and which commands wrote them last.
// The model itself only knows which bytes may have been written.
#pragma once

#include "analyzer/views/diff/filling.h"
#include "analyzer/views/diff/summary.h"

typedef struct LdcLedger LdcLedger;

// Pushes the summary of an upload to `summaries` when a launch first reads its bytes.
LdcLedger *ldc_ledger_new(LdcFillings *fillings, GAsyncQueue *summaries);
void ldc_ledger_free(void *data);

// `sample` may be NULL.
void ldc_ledger_add(LdcLedger *ledger, const LdcProcess *process, const LdcMemory *memory,
                    GBytes *sample);
void ldc_ledger_release(LdcLedger *ledger, const LdcMemory *memory);

// For each command as it becomes ready. `histories` is NULL, or a launch's zeroed ones.
void ldc_ledger_follow(LdcLedger *ledger, const LdcCommand *command, LdcHistory *histories,
                       LdcStanding standing);

// What the sample of a read or a map will show.
typedef struct {
    LdcSummary *summary; // of the launch that wrote the bytes, for the caller to free; or NULL
    LdcRange range;      // the most that is of use, in that launch's argument or else in the memory
    size_t skipped;      // bytes of the sample that come before that
} LdcDownload;

// Before the command is followed. False where it brings the host nothing that was written.
bool ldc_ledger_find_download(LdcLedger *ledger, const LdcCommand *command, LdcDownload *download);
