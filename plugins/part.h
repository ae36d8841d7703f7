// How a part of a trace that still grows says which trace it is of, and whether more will follow.
#pragma once

// Entries of the part's environment. The first is a number from 1 on.
#define LDC_PART_OF "ldchecker_part_of"
#define LDC_PART_KIND "ldchecker_part_kind"

typedef enum {
    LDC_PART_LAST,
    LDC_PART_CONTINUED,
    LDC_PART_BEFORE_GAP, // the process goes on, in the parts of another trace
} LdcPartKind;
