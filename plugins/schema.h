// Which field of which event goes to which member of a record.
#pragma once

#include "analyzer/intake/records.h"

// No call or command lasts a year, and so sums of their times do not overflow.
#define LDC_LONGEST_NS (UINT64_C(1) << 55)

typedef enum {
    LDC_FIELD_UNSIGNED,
    LDC_FIELD_SIGNED,
    LDC_FIELD_TIME, // on the clock of the events, before its offset is added
    LDC_FIELD_FUNCTION,
    LDC_FIELD_STRING,
    LDC_FIELD_WORDS,
    LDC_FIELD_WORD,     // an integer that stands for a list of one word
    LDC_FIELD_CONSTANT, // the event has no such field, and the member is always `limit`
} LdcFieldType;

typedef struct {
    const char *name;
    LdcFieldType type;
    size_t offset;  // in LdcRecord
    uint64_t limit; // the largest value of an unsigned one
    bool is_added;  // older traces lack it, and the member is then 0
} LdcFieldSchema;

typedef struct {
    const char *name; // without the provider's
    LdcRecordKind kind;
    const LdcFieldSchema *fields; // ends with one that has no name
} LdcEventSchema;

// An event that this release does not know gets a schema of its `pid`, `tid` and `seq` alone.
const LdcEventSchema *ldc_schema_find(const char *name);
