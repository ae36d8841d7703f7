// Runs the instructions of one work-item.
#include "analyzer/kernels/simulate/simulator.h"

static LdcScalar query(LdcSimulator *run, const LdcWorkItem *item, LdcBodyQuery which,
                       const LdcScalar *dimension)
{
    const LdcGrid *grid = &run->invocation->grid;
    run->lacks_local_size |= !run->has_groups && which >= LDC_BODY_GET_local_id;
    if (!ldc_scalar_is_exact(dimension) || (!run->has_groups && which >= LDC_BODY_GET_local_id))
        return (LdcScalar){0};
    const LdcWorkGroup *group = ldc_simulator_group(run, run->groups->len - 1);
    uint64_t i = MIN(dimension->bits, 2), size = run->group_size[i];
    const struct {
        uint64_t value, beyond; // the latter for a dimension past the third
    } answers[] = {
        [LDC_BODY_GET_global_id] = {grid->offset[i] + group->id[i] * size + item->local[i], 0},
        [LDC_BODY_GET_global_size] = {grid->global[i], 1},
        [LDC_BODY_GET_global_offset] = {grid->offset[i], 0},
        [LDC_BODY_GET_work_dim] = {grid->dimensions, 0},
        [LDC_BODY_GET_local_id] = {item->local[i], 0},
        [LDC_BODY_GET_local_size] = {group->size[i], 1},
        [LDC_BODY_GET_enqueued_local_size] = {size, 1},
        [LDC_BODY_GET_group_id] = {group->id[i], 0},
        [LDC_BODY_GET_num_groups] =
            {which == LDC_BODY_GET_num_groups ? (grid->global[i] - 1) / size + 1 : 0, 1},
    };
    if (which >= G_N_ELEMENTS(answers))
        return (LdcScalar){0};
    return ldc_scalar_of(dimension->bits > 2 ? answers[which].beyond : answers[which].value);
}

// 0 where it is not known.
static uint64_t image_size(const LdcSimulator *run, const LdcScalar *image, uint64_t dimension)
{
    return image->kind == LDC_SCALAR_KNOWN && image->region &&
                   image->region <= run->plan->kernel->parameter_count
               ? run->memories[image->region - 1].image[dimension]
               : 0;
}

// With any addressing mode but "none", a sampler defines what lies outside the image.
static void check_pixel(LdcSimulator *run, const LdcWorkItem *item,
                        const LdcBodyInstruction *instruction, const LdcScalar *image,
                        const LdcScalar *coordinate, const LdcScalar *sampler)
{
    ldc_simulator_check_set(run, item, coordinate, LDC_USE_ADDRESS);
    if (ldc_scalar_is_exact(sampler) && sampler->bits & (LDC_BODY_NORMALIZED | LDC_BODY_ADDRESSING))
        return;
    uint64_t size = image_size(run, image, instruction->immediate);
    bool is_known = size && ldc_scalar_is_exact(coordinate) && ldc_scalar_is_exact(sampler);
    run->result->has_unchecked_access |= !is_known;
    if (!is_known || coordinate->bits < size)
        return;
    LdcItemStep step = ldc_simulator_describe(run, item);
    step.region = image->region;
    step.offset = ldc_bits_signed(coordinate->bits, instruction->width);
    step.flags |= instruction->flags & LDC_BODY_WRITES ? LDC_STEP_WRITES : 0;
    LdcKernelFault *fault = ldc_simulator_add_fault(run, LDC_FAULT_PIXEL, &step, NULL);
    if (fault) {
        fault->dimension = (unsigned)instruction->immediate;
        fault->room.end = (int64_t)size;
    }
}

static void run_next(LdcSimulator *run, LdcWorkItem *item);

static LdcScalar *register_of(LdcWorkItem *item, const LdcDetour *detour, guint index)
{
    return &item->registers[g_array_index(detour->registers, int32_t, index)];
}

// Runs each side up to where they meet. Their accesses are unsure: they leave unknown values, and
// what would be a fault only leaves a gap.
static void try_sides(LdcSimulator *run, LdcWorkItem *item, const LdcDetour *detour)
{
    int32_t at = item->at;
    uint32_t targets[2];
    ldc_body_targets(&run->plan->body->instructions[at], targets);
    guint count = detour->registers->len;
    g_autofree LdcScalar *saved = g_new(LdcScalar, count);
    for (guint i = 0; i < count; i++)
        saved[i] = *register_of(item, detour, i);
    run->unsure_depth++;
    item->flags |= LDC_STEP_UNSURE;
    for (size_t side = 0; side < 2; side++) {
        item->state = LDC_ITEM_READY;
        item->next = (int32_t)targets[side];
        while (item->state == LDC_ITEM_READY && item->next != detour->end && run->steps > 0)
            run_next(run, item);
        for (guint i = 0; i < count; i++) {
            LdcScalar *value = register_of(item, detour, i);
            if (value->marks & LDC_MARK_UNSET && value->origin)
                run->result->gaps |= ldc_simulator_gap_of_unknown(run);
            *value = saved[i];
        }
    }
    if (--run->unsure_depth == 0)
        item->flags &= (uint8_t)~LDC_STEP_UNSURE;
    item->at = at;
}

static void pass_over_sides(LdcSimulator *run, LdcWorkItem *item, const LdcDetour *detour)
{
    for (guint i = 0; i < detour->written->len; i++)
        ldc_simulator_clobber(
            run, item, &run->plan->body->instructions[g_array_index(detour->written, int32_t, i)],
            0);
    run->steps -= detour->written->len;
    run->result->has_unchecked_access |= detour->has_access;
    if (detour->has_risky_access || detour->has_barrier || detour->has_stop)
        run->result->gaps |= ldc_simulator_gap_of_unknown(run);
}

// Goes on where the two sides of the branch meet, and forgets all that either may change.
static void take_detour(LdcSimulator *run, LdcWorkItem *item)
{
    enum { DEEPEST_TRIAL = 8 };
    const LdcDetour *detour = ldc_detour_of(run->plan, item->at, &run->steps);
    uint8_t signal = detour->has_signal ? LDC_MARK_SIGNAL : 0;
    item->flags |= (detour->has_sub_group_barrier ? LDC_STEP_LOOSE : 0) |
                   (signal ? LDC_STEP_ITEM_SIGNALLED | LDC_STEP_GROUP_SIGNALLED : 0);
    if (detour->has_access && !detour->repeats && !detour->has_barrier &&
        !detour->has_sub_group_barrier && !detour->has_stop && run->unsure_depth < DEEPEST_TRIAL)
        try_sides(run, item, detour);
    else
        pass_over_sides(run, item, detour);
    for (guint i = 0; i < detour->registers->len; i++)
        *register_of(item, detour, i) = (LdcScalar){.marks = signal};
    run->steps -= detour->registers->len / 4;
    item->next = detour->end;
    item->state = detour->has_stop      ? LDC_ITEM_STOPPED
                  : detour->has_barrier ? LDC_ITEM_AT_DETOUR
                  : detour->end < 0     ? LDC_ITEM_ENDED
                                        : LDC_ITEM_READY;
}

static void branch(LdcSimulator *run, LdcWorkItem *item, const LdcBodyInstruction *instruction,
                   const LdcScalar *condition)
{
    if (++run->branches % 4096 == 0 && run->deadline && g_get_monotonic_time() > run->deadline)
        run->steps = 0;
    if (condition->marks) {
        ldc_simulator_check_set(run, item, condition, LDC_USE_BRANCH);
        if (condition->marks & LDC_MARK_SIGNAL)
            item->flags |= LDC_STEP_ITEM_SIGNALLED | LDC_STEP_GROUP_SIGNALLED;
    }
    if (condition->kind == LDC_SCALAR_KNOWN)
        item->next = (int32_t)(uint32_t)(instruction->immediate >> (condition->bits ? 0 : 32));
    else
        take_detour(run, item);
}

static void store(LdcSimulator *run, LdcWorkItem *item, const LdcBodyInstruction *instruction,
                  const LdcScalar *address, const LdcScalar *value, const LdcScalar *copied)
{
    if ((value->marks | copied->marks) & LDC_MARK_UNSET &&
        (address->region ? run->regions[address->region - 1].space == LDC_MEMORY_SPACE_GLOBAL
                         : instruction->flags & LDC_BODY_GLOBAL))
        ldc_simulator_check_set(run, item, value->marks & LDC_MARK_COMPUTED ? value : copied,
                                LDC_USE_OUTPUT);
    ldc_simulator_store(run, item, address, instruction->immediate, instruction->width / 8U, value);
}

static LdcScalar compute(LdcSimulator *run, const LdcWorkItem *item,
                         const LdcBodyInstruction *instruction, const LdcScalar *a,
                         const LdcScalar *b, const LdcScalar *c)
{
    LdcScalar result = ldc_scalar_compute(instruction, a, b, c);
    if (result.marks & LDC_MARK_OVERFLOWED && !result.origin) {
        LdcItemStep step = ldc_simulator_describe(run, item);
        step.offset = ldc_bits_signed(a->bits, instruction->width);
        result.origin = ldc_simulator_log(run, &step);
    }
    return result;
}

static void note_relation(LdcSimulator *run, const LdcBodyInstruction *instruction,
                          const LdcScalar *a, const LdcScalar *b)
{
    if (a->kind != LDC_SCALAR_KNOWN || b->kind != LDC_SCALAR_KNOWN)
        return;
    int64_t difference = ldc_bits_signed(a->bits - b->bits, instruction->width);
    run->path = ldc_bits_hash(run->path, (uint64_t)(2 + (difference > 0) - (difference < 0)));
}

static void run_instruction(LdcSimulator *run, LdcWorkItem *item,
                            const LdcBodyInstruction *instruction)
{
    const LdcScalar *a = ldc_simulator_operand(run, item, instruction->operands[0]);
    const LdcScalar *b = ldc_simulator_operand(run, item, instruction->operands[1]);
    const LdcScalar *c = ldc_simulator_operand(run, item, instruction->operands[2]);
    LdcScalar *result = &item->registers[item->at];
    switch (instruction->opcode) {
    case LDC_BODY_SET:
        item->registers[instruction->operands[1]] = *a;
        break;
    case LDC_BODY_COPY:
        *result = *a;
        break;
    case LDC_BODY_JUMP:
        item->next = (int32_t)instruction->immediate;
        break;
    case LDC_BODY_COMPARE:
        note_relation(run, instruction, a, b);
        *result = compute(run, item, instruction, a, b, c);
        break;
    case LDC_BODY_BRANCH:
        branch(run, item, instruction, a);
        break;
    case LDC_BODY_RETURN:
        item->state = LDC_ITEM_ENDED;
        break;
    case LDC_BODY_SLOT:
    case LDC_BODY_STOP:
        run->result->gaps |= LDC_UNSEEN_UNSUPPORTED;
        item->state = LDC_ITEM_STOPPED;
        break;
    case LDC_BODY_QUERY:
        *result = query(run, item, (LdcBodyQuery)instruction->immediate, a);
        result->bits &= ldc_bits_mask(instruction->width);
        break;
    case LDC_BODY_IMAGE_SIZE:
        *result = ldc_scalar_of(image_size(run, a, instruction->immediate));
        result->kind = result->bits ? LDC_SCALAR_KNOWN : LDC_SCALAR_UNKNOWN;
        break;
    case LDC_BODY_PIXEL:
        check_pixel(run, item, instruction, a, b, c);
        *result = (LdcScalar){0};
        break;
    case LDC_BODY_LOAD:
        *result = ldc_simulator_load(run, item, a, instruction->immediate, instruction->width / 8U);
        break;
    case LDC_BODY_STORE:
        store(run, item, instruction, a, b, c);
        break;
    case LDC_BODY_COPY_BYTES:
        ldc_simulator_copy(run, item, a, b, c, 1,
                           (LdcScalar[]){ldc_scalar_of(1), ldc_scalar_of(1)});
        break;
    case LDC_BODY_FILL:
        ldc_simulator_fill(run, item, a, b, c);
        break;
    case LDC_BODY_CLOBBER:
        ldc_simulator_clobber(run, item, instruction, a->region);
        break;
    case LDC_BODY_OUTPUT:
        ldc_simulator_check_set(run, item, a, LDC_USE_OUTPUT);
        break;
    case LDC_BODY_SUB_GROUP_BARRIER:
        // Rounds tell the order only while all of the sub-group take part in each.
        item->flags |= ldc_scalar_is_exact(a) && a->bits == UINT32_MAX ? 0 : LDC_STEP_LOOSE;
        item->round++;
        item->state = LDC_ITEM_AT_SUB_GROUP;
        break;
    case LDC_BODY_STRIDE:
        item->strides[0] = *a;
        item->strides[1] = *b;
        break;
    case LDC_BODY_BARRIER:
    case LDC_BODY_ASYNC_COPY:
    case LDC_BODY_ASYNC_WAIT:
        item->state = LDC_ITEM_AT_MEETING;
        break;
    default:
        *result = compute(run, item, instruction, a, b, c);
    }
}

static void run_next(LdcSimulator *run, LdcWorkItem *item)
{
    run->steps--;
    item->at = item->next++;
    run_instruction(run, item, &run->plan->body->instructions[item->at]);
}

void ldc_simulate_work_item(LdcSimulator *run, LdcWorkItem *item)
{
    while (item->state == LDC_ITEM_READY && run->steps > 0)
        run_next(run, item);
}
