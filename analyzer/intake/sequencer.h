// Holds back one process's records until the outcome of each call is known, and finds gaps in them.
//
// A call is recorded before the driver runs, and has a second record only if it fails, blocks or
// has a result. So it has succeeded once its thread makes the next call. A launch that an operator
// has made is also held until that operator's record has come.
#pragma once

#include "analyzer/intake/records.h"

// Limits: on callbacks within callbacks, and on the records held behind a call with no outcome yet.
enum { LDC_MAX_CALL_DEPTH = 8, LDC_MAX_HELD_RECORDS = 16384 };

typedef struct LdcSequencer LdcSequencer;

// With `from_start`, a thread whose first record is not numbered 0 has lost records.
LdcSequencer *ldc_sequencer_new(bool from_start);
void ldc_sequencer_free(LdcSequencer *sequencer);

// Takes over the record.
void ldc_sequencer_push(LdcSequencer *sequencer, LdcRecord *record);

// The next record that is ready, for the caller to free; with `flush`, whether ready or not.
LdcRecord *ldc_sequencer_pop(LdcSequencer *sequencer, bool flush);

// Whether the next record has been held since before `time`, and should now be taken for a success.
bool ldc_sequencer_is_overdue(const LdcSequencer *sequencer, int64_t time);

// How many records were pushed, and how many the gaps in their numbers show to be lost.
uint64_t ldc_sequencer_seen(const LdcSequencer *sequencer);
uint64_t ldc_sequencer_missing(const LdcSequencer *sequencer);

// Of the threads' last records, the time of the earliest. Records may be missing from then on.
int64_t ldc_sequencer_first_silence(const LdcSequencer *sequencer);
