// The accesses to one piece of memory whose commands the host has not waited for.
#pragma once

#include "analyzer/model/commands.h"

// Older accesses than this many are forgotten.
enum { LDC_MAX_PENDING = 512 };

typedef struct {
    LdcRange bounds;         // the access's, at hand for a quick search
    const LdcAccess *access; // holds its command
} LdcPendingEntry;

// All zeros is empty. Entries whose commands have completed may linger.
typedef struct {
    LdcPendingEntry *entries; // oldest first
    uint32_t count, capacity;
    LdcCommand *forgotten; // the latest command whose access found no room
    const void *lane;      // if not NULL, the one lane that all of them are in
} LdcPending;

typedef void LdcConflictHandler(const LdcAccess *earlier, const LdcAccess *later, void *data);

// Calls `handle` for each pending access that nothing orders before `access`, where their bounds
// overlap and one of them writes. Then adds `access`. Returns false where a forgotten access may
// have been such a one.
bool ldc_pending_add(LdcPending *pending, const LdcAccess *access, LdcConflictHandler *handle,
                     void *data);

// Takes an LdcPending, so that it can serve an LdcStateClass.
void ldc_pending_clear(void *data);
