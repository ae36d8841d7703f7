// What the guard zones showed, and which launches they did not cover.
#pragma once

#include "analyzer/model/observer.h"

typedef enum {
    LDC_GAP_UNANSWERED,
    LDC_GAP_MISSED,
    LDC_GAP_IMAGE,
    LDC_GAP_SHARED,
    LDC_GAP_HOST,
    LDC_GAP_UNPADDED,
    LDC_GAP_PART,
    LDC_GAP_UNORDERED,
    LDC_GAP_ALLOCATOR,
    LDC_GAP_CAPTURING,
    LDC_GAP_LIST,
    LDC_GAP_PAUSED,
    LDC_GUARD_GAPS,
} LdcGuardGap;

// The launches that were not fully guarded for one reason.
typedef struct {
    const char *cause, *reason; // a word, and a sentence
    uint64_t launches;
    const char *first_kernel;
    char *first_memory;
} LdcUnguarded;

typedef struct {
    bool is_on;
    uint64_t guarded_launches, unguarded_launches;
    LdcUnguarded gaps[LDC_GUARD_GAPS];

    GHashTable *launches; // by launch
    GHashTable *groups;   // by storage
} LdcGuards;

void ldc_guards_init(LdcGuards *guards);
void ldc_guards_clear(LdcGuards *guards);

// Its data is the LdcReport.
extern const LdcObserver ldc_guards_observer;
