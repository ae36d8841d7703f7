// Simulates one launch, with no cache.
#pragma once

#include "analyzer/kernels/simulate/plan.h"

// Fills in a zeroed `result`, whose faults the caller frees. After the first few groups it runs
// `most_items`. It takes about `*steps` at most, and leaves there what it has not used.
void ldc_simulate_launch(LdcSimulationPlan *plan, const LdcInvocation *invocation,
                         const LdcArgumentMemory *memories, uint64_t shared_bytes,
                         uint64_t most_items, int64_t *steps, LdcSimulation *result);
