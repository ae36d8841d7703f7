// Lets the work-items of one group take turns, and checks that they all meet at the same places.
#include "analyzer/kernels/simulate/simulator.h"

typedef struct {
    LdcSimulator *run;
    LdcWorkItem *items;
    uint32_t count;
} Group;

static const LdcBodyInstruction *instruction_of(const Group *group, const LdcWorkItem *item)
{
    return &group->run->plan->body->instructions[item->at];
}

static const LdcScalar *operand_of(const Group *group, const LdcWorkItem *item, unsigned index)
{
    return ldc_simulator_operand(group->run, item, instruction_of(group, item)->operands[index]);
}

static void drop_variables(LdcSimulator *run, LdcWorkItem *item)
{
    for (int32_t i = 0; item->variables && i < run->plan->body->variable_count; i++)
        ldc_shadow_empty(run, &item->variables[i]);
    g_clear_pointer(&item->variables, g_free);
}

// Runs each work-item until all wait for the whole group, or have ended. False if one cannot.
static bool advance(Group *group)
{
    for (bool is_at_sub_group = true; is_at_sub_group;) {
        is_at_sub_group = false;
        for (LdcWorkItem *item = group->items; item < group->items + group->count; item++) {
            if (item->state == LDC_ITEM_AT_SUB_GROUP)
                item->state = LDC_ITEM_READY;
            ldc_simulate_work_item(group->run, item);
            if (group->run->steps <= 0 || item->state == LDC_ITEM_STOPPED)
                return false;
            if (item->state == LDC_ITEM_ENDED)
                drop_variables(group->run, item);
            is_at_sub_group |= item->state == LDC_ITEM_AT_SUB_GROUP;
        }
        group->run->steps -= group->count / 8;
    }
    return true;
}

static void report(const Group *group, LdcKernelFaultKind kind, const LdcWorkItem *item,
                   const LdcWorkItem *other)
{
    LdcItemStep steps[] = {ldc_simulator_describe(group->run, item),
                           ldc_simulator_describe(group->run, other)};
    LdcKernelFault *fault = ldc_simulator_add_fault(group->run, kind, &steps[0], &steps[1]);
    if (fault)
        fault->is_copy = instruction_of(group, item)->opcode != LDC_BODY_BARRIER;
}

static bool have_other_arguments(const Group *group, const LdcWorkItem *item,
                                 const LdcWorkItem *other)
{
    for (unsigned i = 0; i < 3; i++) {
        const LdcScalar *left = operand_of(group, item, i), *right = operand_of(group, other, i);
        if (left->kind == LDC_SCALAR_KNOWN && right->kind == LDC_SCALAR_KNOWN &&
            ldc_scalars_differ(left, right))
            return true;
    }
    return false;
}

// In PTX a thread that has exited has arrived, and only the threads of a warp need one instruction.
static bool diverges(const Group *group, const LdcWorkItem *waiting, const LdcWorkItem *other)
{
    unsigned warp = group->run->plan->body->warp_size;
    if (other->state == LDC_ITEM_ENDED ? warp
                                       : warp && waiting->number / warp != other->number / warp)
        return false;
    LdcKernelFaultKind kind = other->state == LDC_ITEM_ENDED ? LDC_FAULT_LEFT_GROUP
                              : other->at != waiting->at     ? LDC_FAULT_OTHER_MEETING
                                                             : LDC_FAULT_OTHER_ARGUMENTS;
    bool is_fault =
        instruction_of(group, waiting)->flags & LDC_BODY_CONVERGENT &&
        (kind != LDC_FAULT_OTHER_ARGUMENTS || have_other_arguments(group, waiting, other));
    if (is_fault)
        report(group, kind, waiting, other);
    return is_fault;
}

// Whether the work-items, of which `first` is the first that waits, may all go on together.
static bool are_together(const Group *group, const LdcWorkItem *first)
{
    const LdcWorkItem *end = group->items + group->count, *previous = first;
    bool may_exit = group->run->plan->body->warp_size;
    bool has_detour = false, is_one_place = true;
    for (const LdcWorkItem *item = group->items; item < end; item++) {
        has_detour |= item->state == LDC_ITEM_AT_DETOUR;
        is_one_place &= item->state == LDC_ITEM_ENDED ? may_exit : item->at == first->at;
    }
    if (has_detour)
        return is_one_place;
    for (const LdcWorkItem *item = group->items; item < end; item++) {
        if (diverges(group, previous, item))
            return false;
        previous = item->state == LDC_ITEM_ENDED ? previous : item;
    }
    return true;
}

static void fence(Group *group, uint64_t fences)
{
    LdcSimulator *run = group->run;
    run->epochs[0] += (fences & LDC_BODY_GLOBAL_FENCE) != 0;
    run->epochs[1] += (fences & LDC_BODY_LOCAL_FENCE) != 0;
    unsigned flags = 0;
    uint32_t round = 0;
    for (uint32_t i = 0; i < group->count; i++) {
        flags |= group->items[i].flags;
        round = MAX(round, group->items[i].round);
    }
    // Memory that is not fenced keeps the doubts that these flags stand for.
    if (fences != (LDC_BODY_GLOBAL_FENCE | LDC_BODY_LOCAL_FENCE))
        round += (flags & LDC_STEP_LOOSE) != 0;
    for (uint32_t i = 0; i < group->count; i++) {
        group->items[i].flags = flags & LDC_STEP_GROUP_SIGNALLED;
        group->items[i].round = round;
    }
}

static void copy_asynchronously(Group *group, const LdcWorkItem *first)
{
    LdcWorkItem copier = *first;
    copier.flags |= LDC_STEP_ASYNC;
    copier.round = group->run->waits;
    ldc_simulator_copy(group->run, &copier, operand_of(group, first, 0),
                       operand_of(group, first, 1), operand_of(group, first, 2),
                       instruction_of(group, first)->immediate, first->strides);
    group->items[first->number].variables = copier.variables;
    group->run->unawaited_copy = first->at;
}

// A detour counts as any barrier and any wait, and a wait as one for all copies.
static void meet(Group *group, const LdcWorkItem *first)
{
    LdcBodyOpcode opcode = instruction_of(group, first)->opcode;
    const LdcScalar *fences = operand_of(group, first, 0);
    if (opcode == LDC_BODY_ASYNC_COPY)
        copy_asynchronously(group, first);
    else if (opcode != LDC_BODY_ASYNC_WAIT)
        fence(group, opcode == LDC_BODY_BARRIER && ldc_scalar_is_exact(fences)
                         ? fences->bits
                         : LDC_BODY_GLOBAL_FENCE | LDC_BODY_LOCAL_FENCE);
    if (opcode == LDC_BODY_ASYNC_WAIT || opcode == LDC_BODY_BRANCH) {
        group->run->waits++;
        group->run->unawaited_copy = -1;
    }
    for (LdcWorkItem *item = group->items; item < group->items + group->count; item++)
        if (item->state != LDC_ITEM_ENDED)
            item->state = item->next < 0 ? LDC_ITEM_ENDED : LDC_ITEM_READY;
}

static void run_to_end(Group *group)
{
    LdcSimulator *run = group->run;
    while (advance(group)) {
        const LdcWorkItem *first = group->items;
        while (first < group->items + group->count && first->state == LDC_ITEM_ENDED)
            first++;
        if (first == group->items + group->count) {
            group->items->at = MAX(run->unawaited_copy, 0);
            if (run->unawaited_copy >= 0)
                report(group, LDC_FAULT_NO_WAIT, group->items, group->items);
            return;
        }
        run->result->gaps |= run->has_groups ? 0 : LDC_UNSEEN_LOCAL_SIZE;
        if (!run->has_groups || !are_together(group, first))
            return;
        meet(group, first);
    }
}

bool ldc_simulate_work_group(LdcSimulator *run, const uint64_t id[3])
{
    LdcWorkGroup shape = {0};
    for (size_t i = 0; i < 3; i++) {
        shape.id[i] = id[i];
        shape.size[i] =
            MIN(run->group_size[i], run->invocation->grid.global[i] - id[i] * run->group_size[i]);
    }
    uint32_t count = (uint32_t)(shape.size[0] * shape.size[1] * shape.size[2]);
    // Work-items that never wait run one after another, in the same registers.
    size_t length = (size_t)run->plan->body->instruction_count,
           step = run->plan->has_meetings ? length : 0;
    size_t register_count = length + step * (count - 1);
    g_array_append_val(run->groups, shape);
    if (register_count > LDC_LIMIT_SIMULATED_REGISTERS) {
        run->result->gaps |= LDC_UNSEEN_BUDGET;
        return false;
    }
    run->steps -= (int64_t)(register_count / 16 + count + run->plan->region_count / 8);
    g_autofree LdcScalar *registers = g_new0(LdcScalar, register_count);
    g_autofree LdcWorkItem *items = g_new(LdcWorkItem, count);
    for (uint32_t i = 0; i < count; i++)
        items[i] = (LdcWorkItem){.next = run->plan->entry,
                                 .number = i,
                                 .local = {i % shape.size[0], i / shape.size[0] % shape.size[1],
                                           i / shape.size[0] / shape.size[1]},
                                 .registers = registers + i * step};
    run->unawaited_copy = -1;
    run->path = 0;
    run_to_end(&(Group){run, items, count});
    g_array_index(run->groups, LdcWorkGroup, run->groups->len - 1).path = run->path;
    bool is_in_budget = run->steps > 0;
    run->result->gaps |= is_in_budget ? 0 : LDC_UNSEEN_BUDGET;
    for (uint32_t i = 0; i < count; i++)
        drop_variables(run, &items[i]);
    for (size_t i = 0; i < run->plan->region_count; i++)
        if (run->regions[i].space == LDC_MEMORY_SPACE_LOCAL)
            ldc_shadow_empty(run, run->regions[i].shadow);
    return is_in_budget;
}
