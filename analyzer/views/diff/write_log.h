// Which bytes of a process's memory surely hold values, and which commands wrote them last.
// The model itself only knows which bytes may have been written.
#pragma once

#include "analyzer/views/diff/filling.h"
#include "analyzer/views/diff/summary.h"

typedef struct LdcWriteLog LdcWriteLog;

// Pushes the summary of an upload to `summaries` when a launch first reads its bytes.
LdcWriteLog *ldc_write_log_new(LdcFillings *fillings, GAsyncQueue *summaries);
void ldc_write_log_free(void *data);

// `sample` may be NULL.
void ldc_write_log_add(LdcWriteLog *writes, const LdcProcess *process, const LdcMemory *memory,
                       GBytes *sample);
void ldc_write_log_release(LdcWriteLog *writes, const LdcMemory *memory);

// For each command as it becomes ready. `histories` is NULL, or a launch's zeroed ones.
void ldc_write_log_follow(LdcWriteLog *writes, const LdcCommand *command, LdcHistory *histories,
                          LdcStanding standing);

// What the sample of a read or a map will show.
typedef struct {
    LdcSummary *summary; // of the launch that wrote the bytes, for the caller to free; or NULL
    LdcRange range;      // the most that is of use, in that launch's argument or else in the memory
    size_t skipped;      // bytes of the sample that come before that
} LdcDownload;

// Call this before ldc_write_log_follow() for the same command. Returns false where the command
// reads nothing that was written.
bool ldc_write_log_find_download(LdcWriteLog *writes, const LdcCommand *command,
                                 LdcDownload *download);
