// Puts commands into the order, and follows them from their enqueueing to their completion.
#pragma once

#include "analyzer/model/process.h"

// Takes over the command of the current call.
void ldc_schedule_enqueue(LdcCommand *command, LdcStep step);

// Retires those of the thread's oldest commands that are complete, and tells the observers.
void ldc_schedule_retire(LdcProcess *process, LdcThread *thread);

// The same for every command of a process that has ended.
void ldc_schedule_retire_all(LdcProcess *process);

// That of an event of a wait list. Where it is unknown, it may stand for any command so far.
const LdcStamp *ldc_schedule_stamp_of(const LdcCall *call, uint64_t handle);

// A map fills the host's bytes, and after the unmap they are the device's to change again.
void ldc_schedule_note_mapped_bytes(LdcProcess *process, const LdcCommand *command);

// The handlers of records.
void ldc_take_command(const LdcCall *call);
void ldc_take_signal(const LdcCall *call);
