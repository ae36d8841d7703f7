// Feeds hand-made records of one process to a model with all rules.
#pragma once

#include "analyzer/rules/report.h"

enum { SCRIPT_THREADS = 2, SCRIPT_SITES = 128 };

typedef struct {
    LdcSymbols *symbols;
    LdcModel *model;
    LdcReport *report;
    int64_t time;
    uint64_t thread; // the one that makes the next records
    uint64_t seq[SCRIPT_THREADS];
} Script;

void script_open(Script *script);
void script_close(Script *script);

// A record of a call at a site below SCRIPT_SITES, for the caller to fill in and feed.
LdcRecord *script_call(LdcRecordKind kind, uint64_t site);
LdcWords script_words(LdcRecord *record, const uint64_t *items, size_t count);
void script_feed(Script *script, LdcRecord *record);

// Describes an object; the caller fills in the rest and feeds it.
LdcRecord *script_object(LdcRecordKind kind, uint64_t handle);
void script_queue(Script *script, uint64_t handle, bool in_order);
void script_memory(Script *script, uint64_t handle, uint64_t number, LdcRange range);

// Ends the thread's last call.
void script_return(Script *script, uint64_t event);
void script_finish(Script *script, uint64_t queue);

uint64_t script_site_of(const LdcLocation *location);
size_t script_count(const Script *script, const LdcRule *rule);
