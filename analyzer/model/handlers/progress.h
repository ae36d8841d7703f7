// Works out how far the queues had come where the trace of a process stops.
#pragma once

#include "analyzer/model/process.h"

// Of the commands in flight, marks as done those that precede one that was seen to finish, and as
// queued those that follow a watched one that was not.
void ldc_progress_infer(LdcProcess *process);
