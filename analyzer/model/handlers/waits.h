// How the host learns that commands are complete.
#pragma once

#include "analyzer/model/process.h"

// The host has learned that the event is complete. `event` is NULL where it is unknown.
void ldc_waits_complete_event(LdcProcess *process, const LdcEvent *event);

// The current call waits, though its record is no `wait`. Returns the array for copies of the
// stamps that are complete once it returns.
GArray *ldc_waits_begin_implied(const LdcCall *call);

// The handlers of records.
void ldc_take_wait(const LdcCall *call);
void ldc_take_returned(LdcProcess *process, const LdcRecord *record);
void ldc_take_polled(LdcProcess *process, const LdcRecord *record);
void ldc_take_callback(LdcProcess *process, const LdcRecord *record);
void ldc_take_callback_end(LdcProcess *process, const LdcRecord *record);
