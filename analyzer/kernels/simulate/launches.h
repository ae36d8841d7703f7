// Simulates one launch.
#pragma once

#include "analyzer/kernels/faults.h"
#include "analyzer/kernels/simulate/plan.h"

typedef struct {
    int64_t steps;    // those that the launch takes are subtracted
    int64_t deadline; // on the monotonic clock; 0 for none
    LdcSimulationAim aim;
} LdcSimulationBudget;

void ldc_simulate_launch(LdcSimulationPlan *plan, const LdcInvocation *invocation,
                         const LdcArgumentMemory *memories, uint64_t shared_bytes,
                         LdcSimulationBudget *budget, LdcSimulation *result);
