// Words the failures of CUDA's calls.
#pragma once

#include "analyzer/rules/report.h"

// Takes every CUDA call, failed or not. `kernel` is that of a launch, or NULL.
void ldc_cuda_judge_call(LdcReport *report, const LdcCall *call, const char *kernel);
