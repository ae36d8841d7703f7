// The file in which `record` says what it ran and how that ended.
#pragma once

#include "cli/launcher/program.h"

#define LDC_MANIFEST_NAME "ldchecker.json"

typedef struct {
    char **command;
    LdcProgramEnd end;
    bool closed;           // the recording lasted as long as the program, and all of it is on disk
    const char *fault;     // why it is not closed, or NULL
    const char *relay;     // the URL to which the trace goes, or NULL
    const char *only_rank; // the one that is recorded, or NULL
    int32_t ranks;         // of the job, where each is to record itself; else not positive
    unsigned processes;    // that made a traced call; known with `end`, as is the next
    unsigned unrecorded;   // processes that escaped the recording, or outlived it
} LdcManifest;

bool ldc_manifest_write(const LdcManifest *manifest, const char *directory, GError **error);

// Whether the folder, or that of one of its ranks, has one.
bool ldc_manifest_exists(const char *directory);

// What the manifests of a folder and of its ranks tell a reader. Each sentence may be NULL.
typedef struct {
    char *ending; // only where a signal ended the program; names each signal once
    char *fault;
    char *relay;                   // the URL, where the trace was sent away
    char *only_rank;               // where the others ran unrecorded
    int64_t processes, unrecorded; // 0 where unknown
    bool is_running;               // a recorder holds its lock on the folder
    bool is_pruned;                // --keep has deleted some of the trace
} LdcAccount;

LdcAccount ldc_manifest_account(const char *directory);
void ldc_account_clear(LdcAccount *account);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LdcAccount, ldc_account_clear)
