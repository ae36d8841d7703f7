// The rules on lifetimes for CUDA's objects, which have one owner and no references.
#pragma once

#include "analyzer/rules/report.h"

// Its data is the LdcReport.
extern const LdcObserver ldc_cuda_lifetimes_observer;

// The stream-ordered memory was allocated by this command.
void ldc_cuda_note_allocation(LdcMemory *memory, LdcCommand *command);

// See api.h for these.
void ldc_cuda_releasing(const LdcCall *call, LdcObject *object);
void ldc_cuda_explain_released(LdcFinding *finding, const LdcCall *call, const LdcObject *object);
char *ldc_cuda_describe_leak(const LdcObject *object, const char **fix);
