// Words the faults that the simulator finds inside a kernel.
#pragma once

#include "analyzer/kernels/faults.h"
#include "analyzer/rules/findings.h"

// For any fault but the overrun of a buffer or a local argument.
void ldc_fault_word(LdcFinding *finding, const LdcCommand *command, const LdcKernelFault *fault);
