// Checks each access against its region's bounds and alignment, and makes it in the shadow.
#include "analyzer/kernels/simulate/simulator.h"

// No device maps the first page.
enum { NULL_BYTES = 4096, STEPS_FOR_AN_ACCESS = 3, LARGEST_COPY = 1 << 16 };

static const LdcBodyInstruction *instruction_of(const LdcSimulator *run, const LdcWorkItem *item)
{
    return &run->plan->body->instructions[item->at];
}

static LdcShadow *shadow_of(LdcSimulator *run, LdcWorkItem *item, size_t region)
{
    if (run->regions[region].shadow)
        return run->regions[region].shadow;
    if (!item->variables) {
        item->variables = g_new0(LdcShadow, (size_t)run->plan->body->variable_count);
        run->steps -= run->plan->body->variable_count;
    }
    LdcShadow *shadow = &item->variables[region - run->plan->kernel->parameter_count];
    shadow->is_written = true;
    return shadow;
}

void ldc_simulator_clobber(LdcSimulator *run, LdcWorkItem *item,
                           const LdcBodyInstruction *instruction, unsigned region)
{
    int32_t only = region ? (int32_t)region - 1
                          : ldc_simulation_plan_region(run->plan, instruction->operands[0]);
    if (only >= 0) {
        shadow_of(run, item, (size_t)only)->clobbers++;
        return;
    }
    for (size_t i = 0; i < run->plan->region_count; i++, run->steps--)
        if (run->regions[i].space == LDC_MEMORY_SPACE_GLOBAL ||
            !(instruction->flags & LDC_BODY_GLOBAL))
            shadow_of(run, item, i)->clobbers++;
}

static bool is_shared(const LdcSimulatedRegion *region)
{
    return region->shadow && region->shadow->is_written;
}

// An access at a place that is not known. A buffer's bounds are the business of the searches.
static void pass_over(LdcSimulator *run, const LdcWorkItem *item, const LdcScalar *address)
{
    const LdcBodyInstruction *instruction = instruction_of(run, item);
    int32_t region = address->region
                         ? address->region - 1
                         : ldc_simulation_plan_region(run->plan, instruction->operands[0]);
    run->result->has_unchecked_access = true;
    if (region >= 0 &&
        ((size_t)region >= run->plan->kernel->parameter_count ||
         run->regions[region].space == LDC_MEMORY_SPACE_LOCAL ||
         (is_shared(&run->regions[region]) && !(instruction->flags & LDC_BODY_ATOMIC))))
        run->result->gaps |= ldc_simulator_gap_of_unknown(run);
}

static bool is_inside(const LdcSimulatedRegion *region, int64_t offset, unsigned size)
{
    // Without known bounds, this keeps the sums of offsets from overflowing.
    LdcExtent room = region->has_room ? region->room : (LdcExtent){INT64_MIN / 4, INT64_MAX / 4};
    return offset >= room.begin && offset < room.end && size <= room.end - offset;
}

static void report_overflow(LdcSimulator *run, const LdcItemStep *step, const LdcItemStep *origin)
{
    const LdcBodyInstruction *cause = &run->plan->body->instructions[origin->instruction];
    bool is_subscript = cause->opcode == LDC_BODY_SUBSCRIPT && step->region;
    LdcKernelFault *fault = ldc_simulator_add_fault(
        run, is_subscript ? LDC_FAULT_MEMBER : LDC_FAULT_OVERFLOW, step, origin);
    if (fault && is_subscript)
        fault->room = (LdcExtent){0, (int64_t)cause->immediate};
}

// Completes `step`, and returns whether the access has a known place within its region.
static bool locate(LdcSimulator *run, LdcWorkItem *item, const LdcScalar *address, uint64_t offset,
                   LdcItemStep *step)
{
    const LdcBodyInstruction *instruction = instruction_of(run, item);
    run->steps -= STEPS_FOR_AN_ACCESS;
    bool is_sure = !(instruction->flags & LDC_BODY_SPECULATIVE);
    if (is_sure)
        ldc_simulator_check_set(run, item, address, LDC_USE_ADDRESS);
    if (address->kind != LDC_SCALAR_KNOWN) {
        pass_over(run, item, address);
        return false;
    }
    step->region = address->region;
    step->offset = (int64_t)(address->bits + offset - (address->region ? LDC_REGION_START : 0));
    if (address->marks & LDC_MARK_OVERFLOWED) {
        report_overflow(run, step, ldc_simulator_step(run, address->origin));
        return false;
    }
    if (!address->region) {
        run->result->has_unchecked_access = true;
        if (is_sure && address->bits < NULL_BYTES && !(address->marks & LDC_MARK_NULL_ARGUMENT) &&
            (!run->plan->body->warp_size || instruction->flags & LDC_BODY_GLOBAL))
            ldc_simulator_add_fault(run, LDC_FAULT_NULL, step, NULL);
        return false;
    }
    LdcSimulatedRegion *region = &run->regions[address->region - 1];
    if (!is_inside(region, step->offset, step->size)) {
        run->result->has_unchecked_access |= !is_sure;
        if (is_sure && region->has_room)
            ldc_simulator_add_fault(run, LDC_FAULT_BOUNDS, step, NULL);
        return false;
    }
    region->is_entered = true;
    uint64_t alignment = UINT64_C(1) << (instruction->flags >> LDC_BODY_ALIGNMENT_SHIFT);
    if (region->has_room && (address->bits + region->misalignment) % alignment) {
        LdcItemStep whole = *step;
        whole.offset -= (int64_t)offset;
        LdcKernelFault *fault = ldc_simulator_add_fault(run, LDC_FAULT_ALIGNMENT, &whole, NULL);
        if (fault)
            fault->alignment = alignment;
    }
    // With no groups, it is not known who shares local memory.
    bool is_placed = region->space != LDC_MEMORY_SPACE_LOCAL || run->has_groups;
    run->result->gaps |= is_placed ? 0 : LDC_UNSEEN_LOCAL_SIZE;
    return is_placed;
}

static bool races(LdcSimulator *run, const LdcWorkItem *item, const LdcSimulatedRegion *region,
                  LdcItemStep *step)
{
    if (!is_shared(region) || instruction_of(run, item)->flags & LDC_BODY_SPECULATIVE)
        return false;
    step->epoch = run->epochs[region->space == LDC_MEMORY_SPACE_LOCAL];
    return ldc_simulator_check_order(run, region->shadow, region->base + step->offset,
                                     ldc_simulator_log(run, step));
}

LdcScalar ldc_simulator_load(LdcSimulator *run, LdcWorkItem *item, const LdcScalar *address,
                             uint64_t offset, unsigned size)
{
    unsigned flags = instruction_of(run, item)->flags;
    LdcScalar value = {.marks =
                           flags & (LDC_BODY_ATOMIC | LDC_BODY_VOLATILE) ? LDC_MARK_SIGNAL : 0};
    LdcItemStep step = ldc_simulator_describe(run, item);
    step.size = (uint8_t)size;
    if (!locate(run, item, address, offset, &step))
        return value;
    const LdcSimulatedRegion *region = &run->regions[step.region - 1];
    // In these cases another work-item may have come between, and the kernel may count on that.
    if (races(run, item, region, &step) ||
        (is_shared(region) &&
         (item->flags & (LDC_STEP_LOOSE | LDC_STEP_ITEM_SIGNALLED) ||
          flags & (LDC_BODY_VOLATILE | LDC_BODY_SPECULATIVE) ||
          (region->space == LDC_MEMORY_SPACE_GLOBAL && item->flags & LDC_STEP_GROUP_SIGNALLED))))
        return value;
    uint8_t signal = region->shadow ? value.marks : 0;
    value = ldc_shadow_read(run, region, shadow_of(run, item, step.region - 1U), step.offset, size);
    if (value.marks & LDC_MARK_UNSET && !value.origin)
        value.origin = ldc_simulator_log(run, &step);
    value.marks |= signal;
    return value;
}

void ldc_simulator_store(LdcSimulator *run, LdcWorkItem *item, const LdcScalar *address,
                         uint64_t offset, unsigned size, const LdcScalar *value)
{
    LdcItemStep step = ldc_simulator_describe(run, item);
    step.size = (uint8_t)size;
    step.flags |= LDC_STEP_WRITES;
    step.value = *value;
    if (!locate(run, item, address, offset, &step)) {
        ldc_simulator_clobber(run, item, instruction_of(run, item), address->region);
        return;
    }
    const LdcSimulatedRegion *region = &run->regions[step.region - 1];
    if (races(run, item, region, &step))
        step.value = (LdcScalar){0};
    // Reading it back from a buffer is no new fault.
    if (region->space == LDC_MEMORY_SPACE_GLOBAL)
        step.value.marks &= (uint8_t) ~(LDC_MARK_UNSET | LDC_MARK_COMPUTED);
    LdcShadow *shadow = shadow_of(run, item, step.region - 1U);
    if (item->flags & LDC_STEP_UNSURE) {
        // Bytes that may stay unset cannot be told from here on.
        if (region->space != LDC_MEMORY_SPACE_GLOBAL &&
            (ldc_shadow_read(run, region, shadow, step.offset, size).marks | value->marks) &
                LDC_MARK_UNSET)
            run->result->gaps |= ldc_simulator_gap_of_unknown(run);
        step.value = (LdcScalar){.marks = value->marks & LDC_MARK_SIGNAL};
    }
    if (shadow->is_written)
        ldc_shadow_write(run, shadow, region->base + step.offset, size, &step.value);
}

// Words keep pointers and hashes whole more often than bytes would.
static unsigned piece_of(const LdcScalar *address, uint64_t offset, uint64_t left)
{
    return left >= sizeof(uint32_t) && (address->bits + offset) % sizeof(uint32_t) == 0
               ? sizeof(uint32_t)
               : 1;
}

static bool is_countable(LdcSimulator *run, LdcWorkItem *item, const LdcScalar *target,
                         const LdcScalar *count, uint64_t element_size)
{
    if (ldc_scalar_is_exact(count) && count->bits <= LARGEST_COPY / MAX(element_size, 1))
        return true;
    pass_over(run, item, target);
    ldc_simulator_clobber(run, item, instruction_of(run, item), target->region);
    return false;
}

void ldc_simulator_copy(LdcSimulator *run, LdcWorkItem *item, const LdcScalar *target,
                        const LdcScalar *source, const LdcScalar *count, uint64_t element_size,
                        const LdcScalar strides[2])
{
    bool has_strides = ldc_scalar_is_exact(&strides[0]) && ldc_scalar_is_exact(&strides[1]);
    if (!is_countable(run, item, target, has_strides ? count : &(LdcScalar){0}, element_size))
        return;
    bool is_dense = strides[0].bits == 1 && strides[1].bits == 1;
    uint64_t rows = is_dense ? 1 : count->bits,
             length = is_dense ? count->bits * element_size : element_size;
    // Padding is unset too, so only a copy of nothing else is a fault.
    LdcScalar all = {.marks = LDC_MARK_UNSET};
    for (uint64_t row = 0; row < rows && length; row++) {
        for (uint64_t done = 0, size; done < length; done += size) {
            uint64_t to = row * strides[0].bits * element_size + done;
            size = piece_of(target, to, length - done);
            LdcScalar value = ldc_simulator_load(
                run, item, source, row * strides[1].bits * element_size + done, (unsigned)size);
            ldc_simulator_store(run, item, target, to, (unsigned)size, &value);
            all = all.marks & LDC_MARK_UNSET && !(value.marks & LDC_MARK_UNSET && all.origin)
                      ? value
                      : all;
        }
    }
    bool is_output =
        target->region && run->regions[target->region - 1].space == LDC_MEMORY_SPACE_GLOBAL;
    // A piece or a short copy may be just the padding, which SROA has split off.
    const LdcBodyInstruction *copy = instruction_of(run, item);
    bool is_piece = copy->opcode == LDC_BODY_COPY_BYTES && copy->immediate;
    if (is_output && !is_piece && rows * length >= 2 * sizeof(uint64_t))
        ldc_simulator_check_set(run, item, &all, LDC_USE_OUTPUT);
}

void ldc_simulator_fill(LdcSimulator *run, LdcWorkItem *item, const LdcScalar *target,
                        const LdcScalar *byte, const LdcScalar *count)
{
    if (!is_countable(run, item, target, count, 1))
        return;
    for (uint64_t done = 0, size; done < count->bits; done += size) {
        size = piece_of(target, done, count->bits - done);
        LdcScalar value =
            ldc_scalar_is_exact(byte)
                ? ldc_scalar_of(byte->bits * 0x01010101 & ldc_bits_mask(8 * (unsigned)size))
                : (LdcScalar){0};
        ldc_simulator_store(run, item, target, done, (unsigned)size, &value);
    }
}
