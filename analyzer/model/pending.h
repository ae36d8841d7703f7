// The accesses to one piece of memory whose commands the host has not waited for.
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct LdcCommand LdcCommand;
typedef struct LdcAccess LdcAccess;

// Older accesses than this many are forgotten.
enum { LDC_MAX_PENDING = 512 };

// All zeros is empty.
typedef struct {
    GArray *accesses;      // of const LdcAccess *, oldest first; each holds its command
    LdcCommand *forgotten; // the latest command whose access found no room
    const void *lane;      // if not NULL, the one in-order lane that all of them are in
} LdcPending;

typedef void LdcConflictHandler(const LdcAccess *earlier, const LdcAccess *later, void *data);

// Calls `handle` for each pending access that nothing orders before `access`, where their bounds
// overlap and one of them writes. Then adds `access`. Returns false where a forgotten access may
// have been such a one.
bool ldc_pending_add(LdcPending *pending, const LdcAccess *access, LdcConflictHandler *handle,
                     void *data);

void ldc_pending_clear(LdcPending *pending);

static inline size_t ldc_pending_count(const LdcPending *pending)
{
    return pending->accesses ? pending->accesses->len : 0;
}

static inline const LdcAccess *ldc_pending_at(const LdcPending *pending, size_t index)
{
    return g_array_index(pending->accesses, const LdcAccess *, index);
}
