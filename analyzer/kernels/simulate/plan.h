// What the simulator works out once from a body, for all of its launches.
#pragma once

#include "analyzer/kernels/code.h"
#include "analyzer/kernels/graph.h"

// In place of the number of a register's region.
enum { LDC_NO_REGION = -1, LDC_ANY_REGION = -2 };

// What a work-item may do between a branch and the place where both of its sides meet again. The
// simulator tries both sides of a branch that it cannot decide. Where it cannot, it takes neither,
// and forgets all this instead.
typedef struct {
    int32_t end;       // the instruction at which the work-item goes on; -1 if it ends first
    GArray *registers; // of int32_t: those that are set, and used after the end
    GArray *written;   // of int32_t: one instruction for each region that may be written
    bool has_barrier, has_sub_group_barrier, has_stop, has_signal;
    bool repeats; // the branch is part of it, as a loop's is
    bool has_access;
    // To local memory, to a variable of the kernel at a place that varies, or one that may race.
    bool has_risky_access;
} LdcDetour;

typedef struct {
    const LdcKernelCode *kernel;
    const LdcBody *body;
    int32_t entry;
    size_t region_count;
    int32_t *regions; // by register: the region that it points into, whatever the launch
    bool *is_written; // by region
    bool writes_anywhere;
    bool *decides;     // by parameter: a value on which a branch or an address may depend
    bool has_meetings; // a work-item may have to wait for others

    // For detours: the blocks, their flow with one more vertex for the end, and the same reversed.
    int32_t *block_of, *block_starts;
    int32_t *used_in; // by register: the one block that uses it, or -1 for several
    LdcGraph flow, reversed;
    GHashTable *detours; // by branch
} LdcSimulationPlan;

LdcSimulationPlan *ldc_simulation_plan_new(const LdcKernelCode *kernel);
void ldc_simulation_plan_free(LdcSimulationPlan *plan);

LdcMemorySpace ldc_simulation_plan_space(const LdcSimulationPlan *plan, size_t region);

// The region of an instruction's operand.
int32_t ldc_simulation_plan_region(const LdcSimulationPlan *plan, int32_t operand);

static inline bool ldc_body_writes(const LdcBodyInstruction *instruction)
{
    return (instruction->opcode >= LDC_BODY_STORE && instruction->opcode <= LDC_BODY_CLOBBER) ||
           instruction->opcode == LDC_BODY_ASYNC_COPY;
}

// detours.c. The steps that a new detour took to find are subtracted from `*steps`.
void ldc_detours_init(LdcSimulationPlan *plan);
void ldc_detours_clear(LdcSimulationPlan *plan);
const LdcDetour *ldc_detour_of(LdcSimulationPlan *plan, int32_t branch, int64_t *steps);
