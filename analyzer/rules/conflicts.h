// Proves that two accesses to one memory touch the same bytes.
#pragma once

#include "analyzer/rules/report.h"

typedef struct {
    LdcRange bytes; // within the storage; empty where they are somewhere in a covered range
    LdcWitness witnesses[2]; // for each access that is a launch's
} LdcConflict;

// Overlapping bounds do not show that a kernel touches the common bytes, so this looks for
// work-items that do. Notes in the report where it could not tell.
bool ldc_conflict_prove(LdcReport *report, const LdcAccess *first, const LdcAccess *second,
                        LdcConflict *conflict);

// A range of the storage, counted from the access's parameter; and the reverse.
LdcExtent ldc_access_to_extent(const LdcAccess *access, LdcRange range);
LdcRange ldc_access_to_range(const LdcAccess *access, LdcExtent extent);

// "bytes 0 to 63 of buffer #2", or "buffer #2".
char *ldc_conflict_describe(const LdcConflict *conflict, const LdcAccess *access);

// Sets the finding's kernel line from the access's witness, if it is a launch's.
void ldc_conflict_cite(LdcFinding *finding, const LdcAccess *access, const LdcWitness *witness);
