// The file in which `record` says what it ran and how that ended.
#pragma once

#include "cli/program.h"

#define LDC_MANIFEST_NAME "ldchecker.json"

typedef struct {
    char **command;
    LdcProgramEnd end;
    bool closed;           // the recording lasted as long as the program, and all of it is on disk
    const char *fault;     // why it is not closed, or NULL
    const char *relay;     // the URL to which the trace goes, or NULL
    const char *only_rank; // the one that is recorded, or NULL
    int32_t ranks;         // of the job, where each is to record itself; else not positive
} LdcManifest;

typedef enum { LDC_MANIFEST_ABSENT, LDC_MANIFEST_OPEN, LDC_MANIFEST_CLOSED } LdcManifestState;

bool ldc_manifest_write(const LdcManifest *manifest, const char *directory, GError **error);

// One that cannot be understood counts as open.
LdcManifestState ldc_manifest_state(const char *directory);

// What the manifests of a folder and of its ranks tell a reader. Each sentence may be NULL.
typedef struct {
    char *ending; // only where a signal ended the program; names each signal once
    char *fault;
    char *relay;     // the URL, where the trace was sent away
    char *only_rank; // where the others ran unrecorded
} LdcAccount;

LdcAccount ldc_manifest_account(const char *directory);
void ldc_account_clear(LdcAccount *account);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LdcAccount, ldc_account_clear)
