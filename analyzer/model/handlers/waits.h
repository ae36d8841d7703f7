// How the host learns that commands are complete.
#pragma once

#include "analyzer/model/process.h"

// The host has learned that the event is complete. `event` is NULL where it is unknown.
void ldc_waits_complete_event(LdcProcess *process, const LdcEvent *event);

// The current call frees memory, and before it returns waits for all commands of the device.
void ldc_waits_begin_for_device(const LdcCall *call);

// The handlers of records.
void ldc_take_wait(const LdcCall *call);
void ldc_take_returned(LdcProcess *process, const LdcRecord *record);
void ldc_take_polled(LdcProcess *process, const LdcRecord *record);
void ldc_take_callback(LdcProcess *process, const LdcRecord *record);
void ldc_take_callback_end(LdcProcess *process, const LdcRecord *record);
