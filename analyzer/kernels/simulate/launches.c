// Sets up the regions of a launch, and chooses the work-groups that are run.
#include "analyzer/kernels/simulate/launches.h"

#include "analyzer/kernels/limits.h"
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

static bool has_run(const LdcSimulator *run, guint among, const uint64_t id[3])
{
    for (guint i = 0; i < among; i++)
        if (memcmp(ldc_simulator_group(run, i)->id, id, 3 * sizeof *id) == 0)
            return true;
    return false;
}

// Faults gather at the corners of the grid, and races between neighbours. Those groups come first,
// and each may take half of what is left. The others follow in order.
static void run_groups(LdcSimulator *run, uint64_t most_items)
{
    enum { LAST = 2, BEFORE_LAST };
    static const uint8_t firsts[][3] = {{0, 0, 0},
                                        {LAST, LAST, LAST},
                                        {1, 0, 0},
                                        {0, 1, 0},
                                        {0, 0, 1},
                                        {LAST, 0, 0},
                                        {0, LAST, 0},
                                        {BEFORE_LAST, LAST, LAST},
                                        {LAST, BEFORE_LAST, LAST}};
    uint64_t last[3], id[3];
    for (size_t i = 0; i < 3; i++)
        last[i] = (run->invocation->grid.global[i] - 1) / run->group_size[i];
    for (size_t i = 0; i < G_N_ELEMENTS(firsts); i++) {
        for (size_t j = 0; j < 3; j++)
            id[j] = firsts[i][j] < LAST ? MIN(firsts[i][j], last[j])
                                        : last[j] - MIN(firsts[i][j] - (uint64_t)LAST, last[j]);
        bool is_alone = !(last[0] | last[1] | last[2]);
        if (!has_run(run, run->groups->len, id) &&
            !ldc_simulate_work_group(run, id, is_alone ? 0 : MAX(run->steps, 0) / 2))
            run->result->is_open |= i == 0 || (i == 1 && run->plan->has_meetings);
    }
    guint first_count = run->groups->len;
    uint64_t size = run->group_size[0] * run->group_size[1] * run->group_size[2], items = 0;
    for (id[2] = 0; id[2] <= last[2]; id[2]++)
        for (id[1] = 0; id[1] <= last[1]; id[1]++)
            for (id[0] = 0; id[0] <= last[0]; id[0]++, items += size)
                if (items >= most_items || run->steps <= 0 ||
                    (!has_run(run, first_count, id) && !ldc_simulate_work_group(run, id, 0)))
                    return;
}

void ldc_simulate_launch(LdcSimulationPlan *plan, const LdcInvocation *invocation,
                         const LdcArgumentMemory *memories, uint64_t shared_bytes,
                         uint64_t most_items, int64_t *steps, LdcSimulation *result)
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
                        *steps - plan->body->constant_count,
                        LDC_LIMIT_SHADOW_PAGES,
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
        result->is_open = true;
    else if (grid->global[0] && grid->global[1] && grid->global[2])
        run_groups(&run, most_items);
    ldc_simulator_drop_doubtful_faults(&run);
    for (size_t i = 0; i < plan->region_count; i++)
        ldc_shadow_empty(&run, &shadows[i]);
    *steps = run.steps;
}
