// Turns steps into faults, and keeps one of each kind for each region.
#include "analyzer/kernels/simulate/simulator.h"

static LdcFaultPlace place_of(const LdcSimulator *run, const LdcItemStep *step)
{
    const LdcBodyInstruction *instruction = &run->plan->body->instructions[step->instruction];
    const LdcWorkGroup *group = ldc_simulator_group(run, step->group);
    LdcFaultPlace place = {.direction = step->flags & LDC_STEP_WRITES ? LDC_WRITE : LDC_READ,
                           .is_async = step->flags & LDC_STEP_ASYNC};
    LdcWitness *witness = &place.witness;
    uint64_t rest = step->item;
    for (size_t i = 0; i < 3; rest /= group->size[i++])
        witness->item[i] = run->invocation->grid.offset[i] + group->id[i] * run->group_size[i] +
                           rest % group->size[i];
    witness->extent =
        (LdcExtent){step->offset, step->offset + MIN(step->size, INT64_MAX - MAX(step->offset, 0))};
    witness->certain = true;
    witness->is_atomic = instruction->flags & LDC_BODY_ATOMIC;
    ldc_code_locate(run->plan->kernel->code, instruction->file, instruction->line, witness);
    return place;
}

static void describe_region(const LdcSimulator *run, size_t number, LdcKernelFault *fault)
{
    const LdcKernelCode *kernel = run->plan->kernel;
    const LdcSimulatedRegion *region = &run->regions[number];
    fault->space = region->space;
    fault->room = region->room;
    fault->is_parameter = number < kernel->parameter_count;
    if (fault->is_parameter) {
        fault->name = kernel->parameters[number].name;
        fault->element_size = MAX(kernel->parameters[number].type->size, 1);
    } else {
        const LdcBodyVariable *variable =
            &run->plan->body->variables[number - kernel->parameter_count];
        fault->name = variable->name;
        fault->element_size = variable->element_size;
        fault->is_dynamic = variable->is_dynamic;
    }
}

LdcKernelFault *ldc_simulator_add_fault(LdcSimulator *run, LdcKernelFaultKind kind,
                                        const LdcItemStep *step, const LdcItemStep *other)
{
    LdcSimulation *result = run->result;
    if (run->unsure_depth || (other && other->flags & LDC_STEP_UNSURE)) {
        result->gaps |= ldc_simulator_gap_of_unknown(run);
        return NULL;
    }
    size_t region = step->region ? step->region - 1U : SIZE_MAX;
    for (size_t i = 0; i < result->fault_count; i++)
        if (result->faults[i].kind == kind && result->faults[i].region == region)
            return NULL;
    if (result->fault_count == LDC_MOST_KERNEL_FAULTS)
        return NULL;
    result->faults = g_renew(LdcKernelFault, result->faults, result->fault_count + 1);
    LdcKernelFault *fault = &result->faults[result->fault_count++];
    *fault =
        (LdcKernelFault){kind, .place = place_of(run, step), .region = region, .element_size = 1};
    if (step->region)
        describe_region(run, region, fault);
    if (other) {
        fault->other = place_of(run, other);
        fault->is_between_groups = other->group != step->group;
        fault->is_factor =
            run->plan->body->instructions[other->instruction].opcode == LDC_BODY_FACTOR_24;
    }
    return fault;
}

void ldc_simulator_check_set(LdcSimulator *run, const LdcWorkItem *item, const LdcScalar *value,
                             LdcValueUse use)
{
    if (!(value->marks & LDC_MARK_UNSET))
        return;
    LdcItemStep step = ldc_simulator_describe(run, item);
    LdcKernelFault *fault = ldc_simulator_add_fault(
        run, LDC_FAULT_UNSET, value->origin ? ldc_simulator_step(run, value->origin) : &step,
        &step);
    if (fault)
        fault->use = use;
}

// A read that comes before the write that it races with finds its bytes unset, and so may one whose
// write has missed the array.
static bool is_explained(const LdcSimulation *result, const LdcKernelFault *fault)
{
    for (size_t i = 0; fault->kind == LDC_FAULT_UNSET && i < result->fault_count; i++)
        if (result->faults[i].region == fault->region &&
            (result->faults[i].kind == LDC_FAULT_RACE ||
             result->faults[i].kind == LDC_FAULT_BOUNDS))
            return true;
    return false;
}

void ldc_simulator_drop_doubtful_faults(LdcSimulator *run)
{
    LdcSimulation *result = run->result;
    for (size_t i = result->fault_count; i-- > 0;) {
        LdcKernelFault *fault = &result->faults[i];
        fault->is_entered = fault->name && run->regions[fault->region].is_entered;
        if (is_explained(result, fault))
            memmove(fault, fault + 1, (--result->fault_count - i) * sizeof *fault);
    }
}
