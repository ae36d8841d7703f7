// Finds two accesses to one byte that nothing orders.
#include "analyzer/kernels/simulate/simulator.h"

static bool may_share_sub_group(const LdcSimulator *run, const LdcItemStep *earlier,
                                const LdcItemStep *later)
{
    unsigned size = run->plan->body->warp_size;
    return !size || earlier->item / size == later->item / size;
}

// One of the two has branched on an atomic or volatile read, so it may have waited for the other.
static bool may_be_signalled(const LdcItemStep *earlier, const LdcItemStep *later)
{
    unsigned flags = earlier->flags | later->flags;
    return earlier->group != later->group
               ? flags & LDC_STEP_GROUP_SIGNALLED
               : flags & LDC_STEP_ITEM_SIGNALLED && !(earlier->flags & LDC_STEP_ASYNC);
}

static bool are_ordered(const LdcSimulator *run, const LdcItemStep *earlier,
                        const LdcItemStep *later)
{
    unsigned flags = earlier->flags | later->flags;
    if (earlier->group != later->group)
        return false;
    if (earlier->flags & LDC_STEP_ASYNC)
        return later->flags & LDC_STEP_ASYNC || earlier->round != run->waits;
    if (earlier->epoch != later->epoch)
        return true;
    if (later->flags & LDC_STEP_ASYNC)
        return ldc_simulator_group(run, later->group)->size[0] *
                   ldc_simulator_group(run, later->group)->size[1] *
                   ldc_simulator_group(run, later->group)->size[2] ==
               1;
    return earlier->item == later->item ||
           (may_share_sub_group(run, earlier, later) &&
            (flags & LDC_STEP_LOOSE || earlier->round != later->round));
}

static unsigned flags_of(const LdcSimulator *run, const LdcItemStep *step)
{
    return run->plan->body->instructions[step->instruction].flags;
}

// A plain read beside an exchange is how a compare-and-swap loop gets its first guess.
static bool may_coexist(const LdcSimulator *run, const LdcItemStep *write, const LdcItemStep *other)
{
    return flags_of(run, write) & flags_of(run, other) & LDC_BODY_ATOMIC ||
           (flags_of(run, write) & LDC_BODY_EXCHANGES && !(other->flags & LDC_STEP_WRITES));
}

// Whether two writes surely leave different values in some byte. Notes it where that is not known.
static bool leave_other_values(const LdcSimulator *run, const LdcItemStep *first,
                               const LdcItemStep *second)
{
    int64_t shift = (run->regions[second->region - 1].base + second->offset) -
                    (run->regions[first->region - 1].base + first->offset);
    if (shift == 0 && first->size == second->size && first->value.kind && second->value.kind) {
        if (!ldc_scalars_differ(&first->value, &second->value))
            return false;
        if (first->value.kind == LDC_SCALAR_KNOWN && second->value.kind == LDC_SCALAR_KNOWN)
            return true;
    }
    if (!ldc_scalar_is_exact(&first->value) || !ldc_scalar_is_exact(&second->value)) {
        run->result->gaps |= LDC_UNSEEN_STORES;
        return false;
    }
    for (int64_t i = MAX(shift, 0); i < MIN(first->size, shift + second->size); i++)
        if ((uint8_t)(first->value.bits >> 8 * i) !=
            (uint8_t)(second->value.bits >> 8 * (i - shift)))
            return true;
    return false;
}

static bool conflicts(const LdcSimulator *run, uint32_t earlier, const LdcItemStep *step)
{
    const LdcItemStep *other = ldc_simulator_step(run, earlier);
    bool writes = step->flags & LDC_STEP_WRITES;
    if (!earlier || are_ordered(run, other, step) ||
        may_coexist(run, writes ? step : other, writes ? other : step))
        return false;
    if (may_be_signalled(other, step)) {
        run->result->gaps |= LDC_UNSEEN_DATA;
        return false;
    }
    return !writes || !(other->flags & LDC_STEP_WRITES) || leave_other_values(run, other, step);
}

static bool is_unsure(const LdcSimulator *run, uint32_t number)
{
    return ldc_simulator_step(run, number)->flags & LDC_STEP_UNSURE;
}

// Of two steps that a third races with, or 0, the one that is surer to happen.
static uint32_t surer_of(const LdcSimulator *run, uint32_t first, uint32_t second)
{
    return !first || (second && is_unsure(run, first)) ? second : first;
}

// The earlier step that this one races with, or 0. Forgets the reads that it shows to be harmless.
static uint32_t find_rival(const LdcSimulator *run, LdcByteHistory *history,
                           const LdcItemStep *step)
{
    uint32_t rival = 0;
    const uint32_t writes[] = {history->write, history->atomics[0], history->atomics[1]};
    for (size_t i = 0; i < G_N_ELEMENTS(writes); i++)
        if (conflicts(run, writes[i], step))
            rival = surer_of(run, rival, writes[i]);
    if (rival || !(step->flags & LDC_STEP_WRITES))
        return rival;
    // A work-item that reads what it has written gets the same if another writes that again.
    bool repeats_write = history->write && !(flags_of(run, step) & LDC_BODY_ATOMIC) &&
                         !are_ordered(run, ldc_simulator_step(run, history->write), step);
    for (size_t i = 0; i < G_N_ELEMENTS(history->reads); i++) {
        if (repeats_write && history->reads[i] > history->write)
            history->reads[i] = 0;
        if (conflicts(run, history->reads[i], step))
            rival = surer_of(run, rival, history->reads[i]);
    }
    return rival;
}

// Whether the later step takes the earlier one's place. One that may not happen replaces a sure one
// only after a barrier.
static bool replaces(const LdcItemStep *later, const LdcItemStep *earlier)
{
    return !(later->flags & ~earlier->flags & LDC_STEP_UNSURE) ||
           (later->group == earlier->group && later->epoch != earlier->epoch);
}

static void keep_among(const LdcSimulator *run, uint32_t kept[2], uint32_t number)
{
    const LdcItemStep *step = ldc_simulator_step(run, number);
    for (size_t i = 0; i < 2; i++) {
        const LdcItemStep *old = ldc_simulator_step(run, kept[i]);
        if (!kept[i] || (old->group == step->group && are_ordered(run, old, step))) {
            if (!kept[i] || replaces(step, old))
                kept[i] = number;
            return;
        }
    }
    size_t weaker = !is_unsure(run, kept[0]);
    if (is_unsure(run, kept[weaker]))
        kept[weaker] = number;
}

bool ldc_simulator_check_order(LdcSimulator *run, LdcShadow *shadow, int64_t offset,
                               uint32_t number)
{
    const LdcItemStep *step = ldc_simulator_step(run, number);
    bool writes = step->flags & LDC_STEP_WRITES;
    uint32_t rival = 0;
    LdcByteHistory before = {0}, after = {0};
    for (unsigned i = 0; i < step->size; i++) {
        LdcByteHistory *history = &ldc_shadow_byte(run, shadow, offset + i)->history;
        // Most bytes have the history of their neighbour.
        if (i == 0 || memcmp(history, &before, sizeof before) != 0) {
            before = after = *history;
            rival = rival ? rival : find_rival(run, &after, step);
            if (!writes || flags_of(run, step) & LDC_BODY_ATOMIC)
                keep_among(run, writes ? after.atomics : after.reads, number);
            else if (!after.write || replaces(step, ldc_simulator_step(run, after.write)))
                after.write = number;
        }
        *history = after;
    }
    if (rival)
        ldc_simulator_add_fault(run, LDC_FAULT_RACE, step, ldc_simulator_step(run, rival));
    return rival != 0;
}
