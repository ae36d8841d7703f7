// Puts commands into the order, and follows them from their enqueueing to their completion.
#pragma once

#include "analyzer/model/process.h"

// Takes over the command of the current call.
void ldc_schedule_enqueue(LdcCommand *command, LdcStep step);

// Gives a node of a running list its stamp, which follows the node's `waits`.
void ldc_schedule_place_node(LdcProcess *process, LdcListNode *node, LdcStep step);

// Moves the command that runs a list to after its nodes, which end at `end`. So its event, and the
// commands that follow it, follow them all.
void ldc_schedule_end_list(LdcCommand *start, const LdcStamp *end);

// A function of the program's that a queue runs has begun, or has returned. `token` names it.
void ldc_schedule_begin_host_function(LdcProcess *process, uint64_t token);
void ldc_schedule_end_host_function(LdcProcess *process, uint64_t token);

// Retires those of the thread's oldest commands that are complete, and tells the observers.
void ldc_schedule_retire(LdcProcess *process, LdcThread *thread);

// The same for every command of a process that has ended.
void ldc_schedule_retire_all(LdcProcess *process);

// The stamp of an event in a wait list. An unknown event may stand for any command so far, so for
// one the order is forgotten, and the stamp is complete.
const LdcStamp *ldc_schedule_stamp_of(const LdcCall *call, uint64_t handle);

// Notes a map or an unmap as a download, since the driver may change the mapped bytes at either.
void ldc_schedule_note_mapped_bytes(LdcProcess *process, const LdcCommand *command);

// The handlers of records.
void ldc_take_command(const LdcCall *call);
void ldc_take_signal(const LdcCall *call);
