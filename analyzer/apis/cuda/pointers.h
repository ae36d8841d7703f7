// What an address in a launch's arguments points into.
#pragma once

#include "analyzer/rules/report.h"

// The memory, live or freed, that holds the address or ends at it; or NULL. `place` is the index of
// the argument or the place of the member.
LdcMemory *ldc_cuda_find_pointee(const LdcCall *call, uint64_t address, uint32_t place);

// Finds kernels that follow a pointer to the host's pageable memory. Its data is the LdcReport.
extern const LdcObserver ldc_cuda_pointers_observer;
