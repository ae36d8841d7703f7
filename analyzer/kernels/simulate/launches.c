// Sets up the regions of a launch, and runs it.
#include "analyzer/kernels/simulate/launches.h"

#include "analyzer/kernels/simulate/simulator.h"

// Arguments that share bytes share a shadow, and so do all arrays of dynamic shared memory.
static size_t first_alias(const LdcSimulator *run, size_t number)
{
    size_t count = run->plan->kernel->parameter_count;
    const LdcBodyVariable *variables = run->plan->body->variables;
    for (size_t i = number < count ? 0 : count; i < number; i++)
        if (number < count
                ? run->memories[i].storage &&
                      run->memories[i].storage == run->memories[number].storage
                : variables[i - count].is_dynamic && variables[number - count].is_dynamic)
            return i;
    return number;
}

static void set_up_region(LdcSimulator *run, size_t number, uint64_t shared_bytes)
{
    const LdcSimulationPlan *plan = run->plan;
    size_t count = plan->kernel->parameter_count;
    LdcSimulatedRegion *region = &run->regions[number];
    region->space = ldc_simulation_plan_space(plan, number);
    if (region->space != LDC_MEMORY_SPACE_PRIVATE) {
        region->shadow = &run->shadows[first_alias(run, number)];
        region->shadow->is_written |= region->space == LDC_MEMORY_SPACE_LOCAL ||
                                      (region->space == LDC_MEMORY_SPACE_GLOBAL &&
                                       (plan->writes_anywhere || plan->is_written[number]));
    }
    if (number >= count) {
        const LdcBodyVariable *variable = &plan->body->variables[number - count];
        region->room.end =
            (int64_t)(variable->is_dynamic ? MIN(shared_bytes, INT32_MAX) : variable->size);
        region->has_room = true;
        region->contents = variable->contents;
    } else if (plan->kernel->parameters[number].kind == LDC_PARAMETER_VALUE) {
        const LdcArgumentValue *argument = &run->invocation->arguments[number];
        region->room.end = (int64_t)argument->size;
        region->has_room = argument->bytes;
        region->contents = argument->bytes;
    } else {
        const LdcArgumentMemory *memory = &run->memories[number];
        region->base = (int64_t)(memory->base & INT64_MAX / 4);
        region->room = memory->room;
        region->has_room = memory->has_room;
        region->misalignment = memory->misalignment;
        region->contents = memory->has_room ? memory->contents : NULL;
    }
}

static LdcScalar value_of(const LdcSimulator *run, const LdcBodyConstant *constant)
{
    bool is_parameter =
        constant->kind >= LDC_BODY_ADDRESS && constant->bits < run->plan->kernel->parameter_count;
    const LdcArgumentValue *argument =
        is_parameter ? &run->invocation->arguments[constant->bits] : NULL;
    LdcScalar value = {.marks = constant->kind == LDC_BODY_UNSET ? LDC_MARK_UNSET : 0};
    if (constant->kind == LDC_BODY_NUMBER)
        return ldc_scalar_of(constant->bits);
    if (argument && argument->is_null)
        return (LdcScalar){.kind = LDC_SCALAR_KNOWN, .marks = LDC_MARK_NULL_ARGUMENT};
    if (constant->kind == LDC_BODY_ADDRESS) {
        // A pointer that lies in no known memory may be anything, NULL and another's alias too.
        LdcParameterKind kind =
            argument ? run->plan->kernel->parameters[constant->bits].kind : LDC_PARAMETER_VALUE;
        value = ldc_scalar_of(LDC_REGION_START);
        value.region = (uint16_t)(constant->bits + 1);
        if ((kind == LDC_PARAMETER_GLOBAL || kind == LDC_PARAMETER_LOCAL) &&
            !run->memories[constant->bits].has_room)
            value.kind = LDC_SCALAR_UNKNOWN;
    } else if (argument && argument->bytes && argument->size <= sizeof value.bits) {
        value.kind = LDC_SCALAR_KNOWN;
        memcpy(&value.bits, argument->bytes, argument->size);
    }
    return value;
}

void ldc_simulate_launch(LdcSimulationPlan *plan, const LdcInvocation *invocation,
                         const LdcArgumentMemory *memories, uint64_t shared_bytes,
                         LdcSimulationBudget *budget, LdcSimulation *result)
{
    const LdcGrid *grid = &invocation->grid;
    g_autofree LdcScalar *constants = g_new(LdcScalar, (size_t)plan->body->constant_count);
    g_autofree LdcSimulatedRegion *regions = g_new0(LdcSimulatedRegion, plan->region_count + 1);
    g_autofree LdcShadow *shadows = g_new0(LdcShadow, plan->region_count + 1);
    g_autoptr(GArray) log = g_array_set_size(g_array_new(false, true, sizeof(LdcItemStep)), 1);
    g_autoptr(GArray) groups = g_array_new(false, false, sizeof(LdcWorkGroup));
    LdcSimulator run = {plan,
                        invocation,
                        memories,
                        result,
                        budget->steps - plan->body->constant_count,
                        LDC_LIMIT_SHADOW_PAGES,
                        budget->deadline,
                        .has_groups = grid->local[0] && grid->local[1] && grid->local[2],
                        .constants = constants,
                        .regions = regions,
                        .shadows = shadows,
                        .log = log,
                        .groups = groups};
    uint64_t size = 1;
    for (size_t i = 0; i < 3; i++) {
        run.group_size[i] = run.has_groups ? grid->local[i] : 1;
        size *= MIN(run.group_size[i], LDC_LIMIT_SIMULATED_GROUP + 1);
    }
    for (size_t i = 0; i < plan->region_count; i++)
        set_up_region(&run, i, shared_bytes);
    for (int32_t i = 0; i < plan->body->constant_count; i++)
        constants[i] = value_of(&run, &plan->body->constants[i]);
    if (size > LDC_LIMIT_SIMULATED_GROUP)
        result->gaps |= LDC_UNSEEN_BUDGET;
    else if (grid->global[0] && grid->global[1] && grid->global[2])
        ldc_simulate_work_groups(&run, budget->aim);
    ldc_simulator_drop_doubtful_faults(&run);
    for (size_t i = 0; i < plan->region_count; i++)
        ldc_shadow_empty(&run, &shadows[i]);
    budget->steps = run.steps;
}
