// The rules on lifetimes for CUDA's objects, which have one owner and no references.
#pragma once

#include "analyzer/rules/report.h"

// Its data is the LdcReport.
extern const LdcObserver ldc_cuda_lifetimes_observer;

void ldc_cuda_word_late_call(LdcFinding *finding, const LdcCall *call, const LdcObject *object);
