// The commands that may have had a fault on the device. Each list has the oldest first.
#pragma once

#include "analyzer/model/model.h"

// Those that may have been running. `call` may be NULL.
GPtrArray *ldc_cuda_list_unfinished(const LdcProcess *process, const LdcRecord *call);

// While core dumps are on, a wait may succeed though a kernel before it has faulted. So a process's
// latest launches are kept, whether they seem finished or not.
void ldc_cuda_keep_launch(LdcCommand *command);
void ldc_cuda_forget_latest(LdcProcess *process);

// Replaces the suspects by those. Returns whether they are all since they were last forgotten.
bool ldc_cuda_list_latest(LdcProcess *process, GPtrArray *suspects);
