// Words the faults that the simulator finds inside a kernel.
#pragma once

#include "analyzer/kernels/faults.h"
#include "analyzer/model/api.h"
#include "analyzer/rules/rules.h"

const LdcRule *ldc_fault_rule(const LdcKernelFault *fault);

// Returns a new message. May set `fix` to another new string.
char *ldc_fault_describe(const LdcKernelFault *fault, const LdcApi *api, const char *kernel,
                         const LdcGrid *grid, char **fix);
