// What orders CUDA's streams besides events: the legacy stream, and waits for a whole context.
#pragma once

#include "analyzer/model/process.h"

// See api.h for these two.
LdcStamp ldc_cuda_enqueue(LdcProcess *process, LdcQueue *stream, const LdcStamp *events,
                          size_t count);
bool ldc_cuda_extend_wait(const LdcCall *call, const LdcQueue *stream, GArray *waits);

// The current call frees memory, and before it returns waits for all commands of the device.
void ldc_cuda_wait_for_device(const LdcCall *call);
