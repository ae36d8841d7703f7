// Finds the regions that pointers stay in, those that are written, and the scalars that decide.
#include "analyzer/kernels/simulate/plan.h"

enum { MOST_ROUNDS = 16 };

LdcMemorySpace ldc_simulation_plan_space(const LdcSimulationPlan *plan, size_t region)
{
    size_t count = plan->kernel->parameter_count;
    if (region >= count)
        return plan->body->variables[region - count].space;
    LdcParameterKind kind = plan->kernel->parameters[region].kind;
    return kind == LDC_PARAMETER_VALUE   ? LDC_MEMORY_SPACE_CONSTANT
           : kind == LDC_PARAMETER_LOCAL ? LDC_MEMORY_SPACE_LOCAL
                                         : LDC_MEMORY_SPACE_GLOBAL;
}

int32_t ldc_simulation_plan_region(const LdcSimulationPlan *plan, int32_t operand)
{
    if (operand >= 0)
        return plan->regions[operand];
    const LdcBodyConstant *constant = &plan->body->constants[-1 - operand];
    return constant->kind == LDC_BODY_ADDRESS ? (int32_t)constant->bits : LDC_NO_REGION;
}

static int32_t join(int32_t left, int32_t right)
{
    return left == LDC_NO_REGION || left == right ? right
           : right == LDC_NO_REGION               ? left
                                                  : LDC_ANY_REGION;
}

// Whether an operand that has no region of its own may yet be an address, as one from memory is.
static bool is_foreign(const LdcSimulationPlan *plan, int32_t operand)
{
    return operand >= 0 && plan->regions[operand] == LDC_NO_REGION;
}

// Returns whether anything changed. Once all regions are known, a choice between a region and a
// foreign value is `is_final` as any region.
static bool spread_regions(LdcSimulationPlan *plan, bool is_final)
{
    bool has_changed = false;
    for (int32_t i = plan->entry; i < plan->body->instruction_count; i++) {
        const LdcBodyInstruction *instruction = &plan->body->instructions[i];
        const int32_t *operands = instruction->operands;
        LdcBodyOpcode opcode = instruction->opcode;
        int32_t a = ldc_simulation_plan_region(plan, operands[0]),
                b = ldc_simulation_plan_region(plan, operands[1]);
        int32_t target = opcode == LDC_BODY_SET ? operands[1] : i, region = LDC_NO_REGION;
        if (opcode == LDC_BODY_SET || opcode == LDC_BODY_COPY || opcode == LDC_BODY_INDEX ||
            opcode == LDC_BODY_RESIZE)
            region = a;
        else if (opcode == LDC_BODY_ADD)
            region = join(a, b);
        else if (opcode == LDC_BODY_SUBTRACT)
            region = b == LDC_NO_REGION ? a : b == a ? LDC_NO_REGION : LDC_ANY_REGION;
        else if (opcode == LDC_BODY_SELECT)
            region = join(b, ldc_simulation_plan_region(plan, operands[2]));
        region = join(plan->regions[target], region);
        bool is_mixed = opcode == LDC_BODY_SET
                            ? is_foreign(plan, operands[0])
                            : opcode == LDC_BODY_SELECT &&
                                  (is_foreign(plan, operands[1]) || is_foreign(plan, operands[2]));
        if (is_final && is_mixed && region != LDC_NO_REGION)
            region = LDC_ANY_REGION;
        has_changed |= region != plan->regions[target];
        plan->regions[target] = region;
    }
    return has_changed;
}

static void find_regions(LdcSimulationPlan *plan)
{
    unsigned rounds = 0;
    while (rounds++ < MOST_ROUNDS && spread_regions(plan, false))
        continue;
    while (rounds++ < 2 * MOST_ROUNDS)
        if (!spread_regions(plan, true))
            return;
    for (int32_t i = 0; i < plan->body->instruction_count; i++)
        plan->regions[i] = LDC_ANY_REGION;
}

static void survey(LdcSimulationPlan *plan, const LdcBodyInstruction *instruction)
{
    int32_t region = ldc_simulation_plan_region(plan, instruction->operands[0]);
    bool writes = ldc_body_writes(instruction);
    if (writes && region >= 0)
        plan->is_written[region] = true;
    plan->writes_anywhere |= writes && region < 0;
    plan->has_meetings |= instruction->opcode >= LDC_BODY_BARRIER;
}

static bool mark(LdcSimulationPlan *plan, bool *decides, int32_t operand)
{
    const LdcBodyConstant *constant = operand < 0 ? &plan->body->constants[-1 - operand] : NULL;
    if (constant && constant->kind == LDC_BODY_ARGUMENT)
        plan->decides[constant->bits] = true;
    bool is_new = !constant && !decides[operand];
    if (is_new)
        decides[operand] = true;
    return is_new;
}

// Returns whether anything changed. What a deciding load reads may come from any store.
static bool spread_decisions(LdcSimulationPlan *plan, bool *decides, bool *stores_decide)
{
    bool has_changed = false;
    for (int32_t i = plan->body->instruction_count; i-- > plan->entry;) {
        const LdcBodyInstruction *instruction = &plan->body->instructions[i];
        LdcBodyOpcode opcode = instruction->opcode;
        bool is_load = opcode == LDC_BODY_LOAD;
        unsigned count = opcode == LDC_BODY_STORE ? 1 + *stores_decide
                         : opcode == LDC_BODY_SET ? decides[instruction->operands[1]]
                         : is_load || opcode == LDC_BODY_BRANCH || opcode == LDC_BODY_PIXEL ||
                                 opcode > LDC_BODY_STORE || decides[i]
                             ? 3
                             : 0;
        for (unsigned j = 0; j < count; j++)
            has_changed |= mark(plan, decides, instruction->operands[j]);
        if (!(is_load && decides[i]) && opcode != LDC_BODY_COPY_BYTES)
            continue;
        int32_t region = ldc_simulation_plan_region(plan, instruction->operands[!is_load]);
        if (region >= 0 && (size_t)region < plan->kernel->parameter_count)
            plan->decides[region] = true;
        if (is_load && !*stores_decide && (region < 0 || plan->is_written[region]))
            has_changed = *stores_decide = true;
    }
    return has_changed;
}

static void find_decisions(LdcSimulationPlan *plan)
{
    g_autofree bool *decides = g_new0(bool, (size_t)plan->body->instruction_count);
    bool stores_decide = false;
    for (unsigned round = 0; round < MOST_ROUNDS; round++)
        if (!spread_decisions(plan, decides, &stores_decide))
            return;
    memset(plan->decides, true, plan->kernel->parameter_count);
}

LdcSimulationPlan *ldc_simulation_plan_new(const LdcKernelCode *kernel)
{
    const LdcBody *body = kernel->body;
    LdcSimulationPlan *plan = g_new(LdcSimulationPlan, 1);
    size_t region_count = kernel->parameter_count + (size_t)body->variable_count;
    *plan = (LdcSimulationPlan){.kernel = kernel,
                                .body = body,
                                .region_count = region_count,
                                .regions = ldc_indices_new(body->instruction_count),
                                .is_written = g_new0(bool, region_count + 1),
                                .decides = g_new0(bool, kernel->parameter_count + 1)};
    while (body->instructions[plan->entry].opcode == LDC_BODY_SLOT)
        plan->entry++;
    find_regions(plan);
    for (int32_t i = plan->entry; i < body->instruction_count; i++)
        survey(plan, &body->instructions[i]);
    find_decisions(plan);
    return plan;
}

void ldc_simulation_plan_free(LdcSimulationPlan *plan)
{
    g_free(plan->regions);
    g_free(plan->is_written);
    g_free(plan->decides);
    g_free(plan);
}
