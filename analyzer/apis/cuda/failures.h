// Explains the failures of CUDA's calls. See api.h for each function.
#pragma once

#include "analyzer/rules/findings.h"

LdcFailureKind ldc_cuda_classify_failure(const LdcCall *call);
void ldc_cuda_explain_failure(LdcFinding *finding, const LdcCall *call);
