// Evaluates instructions, follows branches and reports accesses.
#include "analyzer/kernels/evaluate/machine.h"

enum { UNKNOWN = LDC_TAINT_OPAQUE | LDC_TAINT_ALWAYS };

static LdcInterval unknown_between(LdcWide low, LdcWide high)
{
    LdcInterval value = ldc_interval_range(64, low, high, 1);
    value.taint = value.span ? UNKNOWN : 0;
    return value;
}

// What holds for every local size that the driver may choose.
static LdcInterval guess_group_query(LdcOperation operation, uint64_t global, uint64_t last)
{
    bool is_id = operation == LDC_OP_LOCAL_ID || operation == LDC_OP_GROUP_ID;
    return is_id ? unknown_between(0, last) : unknown_between(1, global);
}

static LdcInterval answer_group_query(LdcOperation operation, uint64_t global, uint64_t local,
                                      uint64_t first, uint64_t last)
{
    if (operation == LDC_OP_ENQUEUED_LOCAL_SIZE)
        return ldc_interval_constant(64, local);
    if (operation == LDC_OP_GROUP_COUNT)
        return ldc_interval_constant(64, (global - 1) / local + 1);
    if (operation == LDC_OP_GROUP_ID)
        return ldc_interval_range(64, first / local, last / local, 1);
    if (operation == LDC_OP_LOCAL_ID)
        return first / local == last / local
                   ? ldc_interval_range(64, first % local, last % local, 1)
                   : ldc_interval_range(64, 0, local - 1, 1);
    // The last group is smaller where the local size does not divide the global one.
    uint64_t rest = global % local, in_full_groups = global - rest;
    return ldc_interval_range(64, last < in_full_groups ? local : rest,
                              first < in_full_groups ? local : rest, local - rest);
}

static LdcInterval evaluate_leaf(const LdcMachine *machine, const LdcInstruction *instruction)
{
    const uint64_t *grid = machine->grid;
    int64_t dimension = instruction->immediate;
    switch (instruction->operation) {
    case LDC_OP_CONSTANT:
        return ldc_interval_constant(instruction->width, (uint64_t)instruction->immediate);
    case LDC_OP_DATA:
        return ldc_interval_any(instruction->width, LDC_TAINT_DATA | LDC_TAINT_ALWAYS);
    case LDC_OP_OPAQUE:
        return ldc_interval_any(instruction->width, UNKNOWN);
    case LDC_OP_DIMENSIONS:
        return ldc_interval_constant(64, grid[LDC_WORD_DIMENSIONS]);
    case LDC_OP_GLOBAL_SIZE:
        return ldc_interval_constant(64, grid[LDC_WORD_GLOBAL + dimension]);
    case LDC_OP_GLOBAL_OFFSET:
        return ldc_interval_constant(64, grid[LDC_WORD_OFFSET + dimension]);
    default:
        break;
    }
    uint64_t first = machine->box.first[dimension], last = machine->box.last[dimension];
    uint64_t global = grid[LDC_WORD_GLOBAL + dimension], local = grid[LDC_WORD_LOCAL + dimension];
    LdcWide offset = grid[LDC_WORD_OFFSET + dimension];
    if (instruction->operation == LDC_OP_GLOBAL_ID)
        return ldc_interval_range(64, offset + first, offset + last, 1);
    return local ? answer_group_query(instruction->operation, global, local, first, last)
                 : guess_group_query(instruction->operation, global, last);
}

// Returns false where an assumption turns out to be impossible.
static inline bool evaluate(LdcMachine *machine, const LdcInstruction *instruction)
{
    const LdcOperator *rule = &ldc_operators[instruction->operation];
    LdcInterval *registers = machine->registers, *result = &registers[instruction->result];
    if (!rule->evaluate) {
        *result = evaluate_leaf(machine, instruction);
        return true;
    }
    LdcOperands in = {&registers[instruction->operands[0]],
                      &registers[instruction->operands[1]],
                      &registers[instruction->operands[2]],
                      instruction->immediate,
                      instruction->width,
                      rule->variant};
    *result = rule->evaluate(&in);
    if (result->span == 0) {
        result->taint = 0;
    } else if (!rule->sets_taint) {
        const LdcInterval *second = rule->operand_count > 1 ? in.second : in.first;
        bool from_known = in.first->span == 0 && second->span == 0;
        result->taint |= from_known ? LDC_TAINT_OPAQUE : in.first->taint | second->taint;
    }
    return !result->empty;
}

bool ldc_machine_evaluate(LdcMachine *machine, LdcIndexRange range)
{
    machine->steps -= range.end - range.begin;
    for (int i = range.begin; i < range.end; i++)
        if (!evaluate(machine, &g_array_index(machine->program->instructions, LdcInstruction, i)))
            return false;
    return true;
}

LdcMachine *ldc_machine_new(const LdcProgram *program)
{
    LdcMachine *machine = g_new0(LdcMachine, 1);
    size_t registers = (size_t)program->register_count + 1, phis = program->phis->len;
    machine->program = program;
    machine->registers = g_new(LdcInterval, registers + 2 * phis);
    for (size_t i = 0; i < registers + 2 * phis; i++)
        machine->registers[i] = ldc_interval_any(64, UNKNOWN);
    machine->arriving = machine->registers + registers;
    machine->entering = machine->arriving + phis;
    machine->states = g_new0(LdcBlockState, (size_t)program->block_count);
    for (unsigned i = 0; i < program->constants->len; i++)
        evaluate(machine, &g_array_index(program->constants, LdcInstruction, i));
    return machine;
}

void ldc_machine_free(LdcMachine *machine)
{
    if (!machine)
        return;
    g_free(machine->registers);
    g_free(machine->states);
    g_free(machine);
}

bool ldc_machine_load(LdcMachine *machine, const uint64_t *words, LdcBox *all)
{
    const LdcProgram *program = machine->program;
    memcpy(machine->grid, words, sizeof machine->grid);
    for (int i = 0; i < 3; i++) {
        if (words[LDC_WORD_GLOBAL + i] == 0)
            return false;
        all->first[i] = 0;
        all->last[i] = program->uses_dimension[i] ? words[LDC_WORD_GLOBAL + i] - 1 : 0;
    }
    const uint64_t *inputs = words + LDC_WORD_INPUTS, *unknown = inputs + program->inputs->len;
    for (unsigned i = 0; i < program->uniforms->len; i++) {
        const LdcInstruction *instruction = &g_array_index(program->uniforms, LdcInstruction, i);
        int64_t input = instruction->immediate;
        if (instruction->operation != LDC_OP_ARGUMENT && instruction->operation != LDC_OP_IS_NULL)
            evaluate(machine, instruction);
        else if (unknown[input / 64] >> input % 64 & 1)
            machine->registers[instruction->result] = ldc_interval_any(instruction->width, UNKNOWN);
        else
            machine->registers[instruction->result] =
                ldc_interval_constant(instruction->width, inputs[input]);
    }
    return true;
}

// Whether an access of `size` bytes at one of these offsets overlaps `within`.
static bool overlaps(LdcBounds offsets, LdcWide size, LdcExtent within)
{
    LdcWide first = MAX(offsets.low, within.begin - size + 1);
    if (first > offsets.high)
        return false;
    if (first > offsets.low && offsets.stride > 1)
        first += (uint64_t)(offsets.high - first) % offsets.stride;
    return first < within.end;
}

static void report(LdcMachine *machine, const LdcSliceAccess *access, unsigned uncertainty)
{
    const LdcWatch *watch = machine->watch;
    const LdcInterval *guard = &machine->registers[access->guard];
    if (!(watch->directions >> access->direction & 1) || access->flags & watch->skipped_flags ||
        (guard->span == 0 && guard->low == 0))
        return;
    LdcAccessEvent event = {access, LDC_EXTENT_ANY, false, LDC_TAINT_ALWAYS,
                            guard->span ? uncertainty | LDC_UNCERTAIN | guard->taint : uncertainty};
    if (!(access->flags & LDC_ACCESS_IMAGE)) {
        const LdcInterval *offset = &machine->registers[access->offset];
        const LdcInterval *size = &machine->registers[access->size];
        LdcBounds offsets = ldc_interval_bounds(offset, true),
                  sizes = ldc_interval_bounds(size, true);
        if (sizes.high <= 0 || !overlaps(offsets, sizes.high, watch->within))
            return;
        if (sizes.low <= 0)
            event.uncertainty |= LDC_UNCERTAIN | size->taint;
        event.extent =
            (LdcExtent){(int64_t)offsets.low, (int64_t)MIN(offsets.high + sizes.high, INT64_MAX)};
        event.exact = offset->span == 0 && size->span == 0 && offsets.low < INT64_MAX;
        event.taint = offset->taint | size->taint;
    }
    if (machine->pass.kind == LDC_PASS_PROBING)
        machine->pass.has_effect = true;
    else if (!watch->observe(&event, watch->data))
        machine->stopped = true;
}

void ldc_machine_follow(LdcMachine *machine, const LdcEdge *edge, unsigned uncertainty)
{
    if (edge->target < machine->pass.blocks.begin || edge->target >= machine->pass.blocks.end) {
        machine->pass.has_effect = true;
        return;
    }
    if (!ldc_machine_evaluate(machine, edge->instructions))
        return;
    LdcBlockState *state = &machine->states[edge->target];
    if (state->arrivals > 0)
        uncertainty = ((uncertainty | state->arriving_uncertainty) & ~(unsigned)LDC_TAINT_ALWAYS) |
                      (uncertainty & state->arriving_uncertainty);
    state->arriving_uncertainty = (uint8_t)uncertainty;
    for (int i = edge->moves.begin; i < edge->moves.end; i++) {
        const LdcMove *move = &g_array_index(machine->program->moves, LdcMove, i);
        LdcInterval *value = &machine->arriving[move->phi];
        if (state->arrivals == 0) {
            *value = machine->registers[move->source];
            continue;
        }
        *value = ldc_interval_join(value, &machine->registers[move->source]);
        if (value->span)
            value->taint |= uncertainty & (LDC_TAINT_REASONS | LDC_TAINT_ALWAYS);
    }
    machine->steps -= edge->moves.end - edge->moves.begin;
    state->arrivals++;
    machine->open_edges++;
}

void ldc_machine_enter(LdcMachine *machine, int index)
{
    const LdcBlock *block = &machine->program->blocks[index];
    LdcBlockState *state = &machine->states[index];
    const LdcBlockState *parent = &machine->states[block->parent];
    machine->open_edges -= state->arrivals;
    state->arrivals = 0;
    // If every edge that left the parent has led here, this block is as certain to run as the
    // parent.
    state->uncertainty = machine->open_edges == parent->bypassing
                             ? parent->uncertainty
                             : state->arriving_uncertainty | LDC_UNCERTAIN;
    for (int phi = block->phis.begin; phi < block->phis.end; phi++)
        machine->registers[phi] = machine->arriving[phi];
}

static void execute(LdcMachine *machine, int index)
{
    const LdcBlock *block = &machine->program->blocks[index];
    LdcBlockState *state = &machine->states[index];
    state->bypassing = machine->open_edges;
    machine->steps -= 1 + block->accesses.end - block->accesses.begin;
    machine->stopped |= machine->steps < 0;
    if (machine->stopped || !ldc_machine_evaluate(machine, block->instructions))
        return;
    if (machine->pass.kind != LDC_PASS_SILENT)
        for (int i = block->accesses.begin; i < block->accesses.end && !machine->stopped; i++)
            report(machine, &g_array_index(machine->program->accesses, LdcSliceAccess, i),
                   state->uncertainty);

    const LdcInterval *condition = &machine->registers[MAX(block->condition, 0)];
    if (block->edges[0].target == LDC_NONE) {
        machine->open_edges++; // an edge that leaves the kernel stays open
    } else if (block->condition == LDC_NONE || condition->span == 0) {
        bool taken = block->condition == LDC_NONE || condition->low != 0;
        ldc_machine_follow(machine, &block->edges[!taken], state->uncertainty);
    } else {
        for (int i = 0; i < 2; i++)
            ldc_machine_follow(machine, &block->edges[i],
                               state->uncertainty | LDC_UNCERTAIN | condition->taint);
    }
}

void ldc_machine_run_iteration(LdcMachine *machine, int first)
{
    const LdcBlock *blocks = machine->program->blocks;
    execute(machine, first);
    for (int index = first + 1; index < blocks[first].end && !machine->stopped;) {
        if (machine->states[index].arrivals == 0) {
            index = blocks[index].end;
        } else if (blocks[index].is_loop) {
            ldc_machine_run_loop(machine, index);
            index = blocks[index].end;
        } else {
            ldc_machine_enter(machine, index);
            execute(machine, index++);
        }
    }
}

bool ldc_machine_run(LdcMachine *machine, const LdcBox *box, bool stepwise, const LdcWatch *watch)
{
    int count = machine->program->block_count;
    if (machine->stopped)
        memset(machine->states, 0, (size_t)count * sizeof *machine->states);
    machine->box = *box;
    machine->watch = watch;
    machine->pass = (LdcPass){LDC_PASS_OBSERVED, {0, count}, stepwise, false};
    machine->open_edges = 0;
    machine->stopped = false;
    ldc_machine_run_iteration(machine, 0);
    return !machine->stopped;
}
