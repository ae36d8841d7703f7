// The race between a block's new owner and its last one.
#pragma once

#include "analyzer/rules/report.h"

extern const LdcObserver ldc_cuda_pools_observer;
