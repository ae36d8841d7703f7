// Holds back one process's records until the outcome of each call is known, and finds gaps in them.
//
// A call is recorded before the driver runs, and has a second record only if it fails, blocks or
// has a result. So it has succeeded once its thread makes the next call.
#pragma once

#include "analyzer/intake/records.h"

// Callbacks within callbacks, and records held for a thread that has gone quiet.
enum { LDC_MAX_CALL_DEPTH = 8, LDC_MAX_HELD_RECORDS = 16384 };

typedef struct LdcSequencer LdcSequencer;

// `from_start` says that each thread's first record is expected.
LdcSequencer *ldc_sequencer_new(bool from_start);
void ldc_sequencer_free(LdcSequencer *sequencer);

// Takes over the record.
void ldc_sequencer_push(LdcSequencer *sequencer, LdcRecord *record);

// The next record that is ready, for the caller to free; with `flush`, whether ready or not.
LdcRecord *ldc_sequencer_pop(LdcSequencer *sequencer, bool flush);

// Whether the next record has been held since before `time`, and is worth taking for a success.
bool ldc_sequencer_is_overdue(const LdcSequencer *sequencer, int64_t time);

uint64_t ldc_sequencer_seen(const LdcSequencer *sequencer);
uint64_t ldc_sequencer_missing(const LdcSequencer *sequencer);

// The time of the earliest record that was its thread's last.
int64_t ldc_sequencer_first_silence(const LdcSequencer *sequencer);
