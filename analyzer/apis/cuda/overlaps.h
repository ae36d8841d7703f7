// Programmatic dependent launch: a kernel may begin before the one before it in its stream has
// ended.
#pragma once

#include "analyzer/rules/report.h"

// Its data is the LdcReport.
extern const LdcObserver ldc_cuda_overlaps_observer;
