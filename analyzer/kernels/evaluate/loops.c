// Runs a loop: iteration by iteration while that is possible, else all iterations at once.
#include "analyzer/kernels/evaluate/machine.h"
#include "analyzer/kernels/limits.h"

enum { WIDENING_ROUNDS = 6, SHORTEST_SKIP = 4 };
#define LONGEST_SKIP (UINT64_C(1) << 40)

static const LdcPhi *phi_at(const LdcMachine *machine, int phi)
{
    return &g_array_index(machine->program->phis, LdcPhi, phi);
}

static bool is_counter(const LdcMachine *machine, int phi)
{
    return phi_at(machine, phi)->step != LDC_NONE;
}

static LdcInterval step_of(const LdcMachine *machine, int phi)
{
    const LdcInterval *step = &machine->registers[phi_at(machine, phi)->step];
    return phi_at(machine, phi)->subtracts ? ldc_interval_negate(step) : *step;
}

// A step that varies may take another of its values each time, so the sum has no stride.
static LdcInterval sum_of_steps(const LdcInterval *step, uint64_t first, uint64_t last)
{
    if (step->span == 0) {
        LdcInterval iterations = ldc_interval_range(step->width, first, last, 1);
        return ldc_interval_multiply(&iterations, step);
    }
    if (last > INT64_MAX)
        return ldc_interval_any(step->width, 0);
    LdcBounds steps = ldc_interval_bounds(step, true);
    return ldc_interval_range(step->width, steps.low * (steps.low < 0 ? last : first),
                              steps.high * (steps.high < 0 ? first : last), 1);
}

// A counter's values from `first` to `last` iterations after the loop was entered.
static LdcInterval counter_at(const LdcMachine *machine, int phi, uint64_t first, uint64_t last)
{
    const LdcInterval *start = &machine->entering[phi];
    LdcInterval step = step_of(machine, phi), distance = sum_of_steps(&step, first, last);
    LdcInterval value = ldc_interval_add(start, &distance);
    value.taint = value.span ? start->taint | step.taint : 0;
    return value;
}

static void drop_arrivals(LdcMachine *machine, int header)
{
    machine->open_edges -= machine->states[header].arrivals;
    machine->states[header].arrivals = 0;
}

typedef struct {
    bool repeats; // then the values on the back edge are in `arriving`
    bool has_effect;
} Trial;

static Trial try_iteration(LdcMachine *machine, int header, LdcPassKind kind)
{
    LdcPass outer = machine->pass;
    machine->pass = (LdcPass){kind, {header, machine->program->blocks[header].end}, false, false};
    ldc_machine_run_iteration(machine, header);
    Trial trial = {machine->states[header].arrivals > 0 && !machine->stopped,
                   machine->pass.has_effect};
    drop_arrivals(machine, header);
    machine->pass = outer;
    return trial;
}

// Skips the iterations that neither leave the loop nor make a watched access, by trying runs of
// them at once. Returns whether there were any.
static bool skip_iterations(LdcMachine *machine, int header)
{
    LdcIndexRange phis = machine->program->blocks[header].phis;
    for (int phi = phis.begin; phi < phis.end; phi++) {
        if (!is_counter(machine, phi) || step_of(machine, phi).span)
            return false;
        machine->entering[phi] = machine->registers[phi];
    }
    uint64_t skipped = 0;
    bool growing = true;
    for (uint64_t size = SHORTEST_SKIP; size >= SHORTEST_SKIP;
         size = growing ? size * 2 : size / 2) {
        for (int phi = phis.begin; phi < phis.end; phi++)
            machine->registers[phi] = counter_at(machine, phi, skipped, skipped + size - 1);
        Trial trial = try_iteration(machine, header, LDC_PASS_PROBING);
        bool quiet = trial.repeats && !trial.has_effect;
        skipped += quiet ? size : 0;
        growing &= quiet && size < LONGEST_SKIP;
    }
    for (int phi = phis.begin; phi < phis.end; phi++)
        machine->registers[phi] = counter_at(machine, phi, skipped, skipped);
    return skipped > 0;
}

// Returns 0 if the loop has ended, else the reason why its remaining iterations are not known.
static unsigned iterate(LdcMachine *machine, int header)
{
    int open_on_entry = machine->open_edges;
    int next_skip = SHORTEST_SKIP, pause = SHORTEST_SKIP;
    for (int iteration = 0; iteration < LDC_LIMIT_ITERATIONS; iteration++) {
        if (iteration == next_skip) {
            pause = skip_iterations(machine, header) ? SHORTEST_SKIP : pause * 2;
            next_skip += pause;
        }
        ldc_machine_run_iteration(machine, header);
        if (machine->stopped || machine->states[header].arrivals == 0)
            return 0;
        ldc_machine_enter(machine, header);
        if (machine->open_edges != open_on_entry) {
            unsigned reasons = machine->states[header].uncertainty & LDC_TAINT_REASONS;
            return reasons ? reasons : LDC_TAINT_OPAQUE;
        }
    }
    return LDC_TAINT_OPAQUE;
}

static bool grow(LdcInterval *value, const LdcInterval *next, int round)
{
    LdcInterval joined = ldc_interval_join(value, next);
    if (ldc_interval_equal(&joined, value))
        return false;
    *value = round < WIDENING_ROUNDS ? ldc_interval_widen(value, &joined)
                                     : ldc_interval_any(joined.width, joined.taint);
    return true;
}

// Finds intervals for the header's phis that hold in every iteration. Returns whether the loop can
// repeat; then `arriving` covers the values that one iteration passes to the next.
static bool find_fixed_point(LdcMachine *machine, int header)
{
    LdcIndexRange phis = machine->program->blocks[header].phis;
    LdcInterval *registers = machine->registers;
    // A counter's direction is known without a trial.
    for (int phi = phis.begin; phi < phis.end; phi++)
        if (is_counter(machine, phi)) {
            LdcInterval second = counter_at(machine, phi, 1, 1);
            grow(&registers[phi], &second, 0);
        }
    bool repeats = phis.begin < phis.end;
    for (int round = 0, changed = repeats; changed; round++) {
        repeats = try_iteration(machine, header, LDC_PASS_SILENT).repeats;
        changed = false;
        for (int phi = phis.begin; repeats && phi < phis.end; phi++)
            changed |= grow(&registers[phi], &machine->arriving[phi], round);
    }
    for (int phi = phis.begin; phi < phis.end; phi++)
        registers[phi] = repeats
                             ? ldc_interval_join(&machine->entering[phi], &machine->arriving[phi])
                             : machine->entering[phi];
    return repeats;
}

// A counter that moves one way without wrapping bounds how often the loop repeats.
static uint64_t most_repeats_by(const LdcMachine *machine, int phi)
{
    LdcInterval step = step_of(machine, phi);
    LdcBounds steps = ldc_interval_bounds(&step, true), all = ldc_width_bounds(step.width, true);
    LdcBounds start = ldc_interval_bounds(&machine->entering[phi], true);
    LdcBounds next = ldc_interval_bounds(&machine->arriving[phi], true);
    if (steps.low > 0 && next.low - steps.high >= all.low)
        return (uint64_t)MAX((next.high - start.low) / steps.low, 1);
    if (steps.high < 0 && next.high - steps.low <= all.high)
        return (uint64_t)MAX((next.low - start.high) / steps.high, 1);
    return UINT64_MAX;
}

// Bounds the iterations of a loop. That only helps where one counter can bound another, as `i` does
// `p` in `for (; i < n; i++) p += k`.
static uint64_t most_repeats(const LdcMachine *machine, LdcIndexRange phis)
{
    int counters = 0;
    for (int phi = phis.begin; phi < phis.end; phi++)
        counters += is_counter(machine, phi);
    uint64_t repeats = UINT64_MAX;
    for (int phi = phis.begin; counters > 1 && phi < phis.end; phi++)
        if (is_counter(machine, phi))
            repeats = MIN(repeats, most_repeats_by(machine, phi));
    return repeats;
}

static bool is_unbounded(const LdcInterval *value)
{
    return value->span > ldc_width_mask(value->width) / 8 && value->width > 8;
}

// Runs the iterations from `first` to `last`, or all, at once.
static void run_summary(LdcMachine *machine, int header, uint64_t first, uint64_t last,
                        unsigned taint)
{
    LdcIndexRange phis = machine->program->blocks[header].phis;
    for (int phi = phis.begin; phi < phis.end; phi++) {
        LdcInterval *value = &machine->registers[phi];
        if (last != UINT64_MAX && is_counter(machine, phi)) {
            LdcInterval counted = counter_at(machine, phi, first, last);
            *value = ldc_interval_meet(value, &counted);
        }
        if (value->empty)
            return;
        if (value->span)
            value->taint |= (uint8_t)taint;
        // Where the analysis failed to find a bound, the value must not count as decided by buffer
        // contents alone.
        if (taint && is_unbounded(value) && !is_unbounded(&machine->entering[phi]))
            value->taint |= LDC_TAINT_OPAQUE;
    }
    ldc_machine_run_iteration(machine, header);
}

static void summarize(LdcMachine *machine, int header, unsigned taint)
{
    LdcIndexRange phis = machine->program->blocks[header].phis;
    for (int phi = phis.begin; phi < phis.end; phi++)
        machine->entering[phi] = machine->registers[phi];
    uint64_t repeats = find_fixed_point(machine, header) ? most_repeats(machine, phis) : UINT64_MAX;
    run_summary(machine, header, 0, repeats == UINT64_MAX ? repeats : repeats - 1, taint);
    // The header's last visit is run separately, or the body would see each counter one step too
    // far.
    if (repeats != UINT64_MAX && machine->states[header].arrivals > 0 && !machine->stopped) {
        ldc_machine_enter(machine, header);
        run_summary(machine, header, repeats, repeats, taint);
    }
    drop_arrivals(machine, header);
}

static void leave_by_every_exit(LdcMachine *machine, int header)
{
    const LdcBlock *blocks = machine->program->blocks;
    machine->steps -= blocks[header].end - header;
    for (int block = header; block < blocks[header].end; block++)
        for (int i = 0; i < 2 && blocks[block].edges[i].target != LDC_NONE; i++) {
            const LdcEdge *edge = &blocks[block].edges[i];
            if (edge->target < header || edge->target >= blocks[header].end)
                ldc_machine_follow(machine, edge,
                                   machine->states[header].uncertainty | LDC_UNCERTAIN);
        }
}

void ldc_machine_run_loop(LdcMachine *machine, int header)
{
    const LdcBlock *block = &machine->program->blocks[header];
    ldc_machine_enter(machine, header);
    // An inner loop that passes no value out is skipped on trial, or the trials of nested loops
    // would multiply.
    if (machine->pass.kind == LDC_PASS_SILENT && !block->has_live_out) {
        leave_by_every_exit(machine, header);
        return;
    }
    if (!ldc_machine_evaluate(machine, block->setup))
        return;
    unsigned taint = machine->pass.stepwise ? iterate(machine, header) : 0;
    if (taint || !machine->pass.stepwise)
        summarize(machine, header, taint);
}
