// Halves boxes of work-items for as long as they may hold a watched access.
#include "analyzer/kernels/checks/bisection.h"

#include "analyzer/kernels/limits.h"

enum { STEPWISE_SHARE = 64 };

static bool stop_if_worth_halving(const LdcAccessEvent *event, void *data)
{
    LdcBisection *bisection = data;
    bool is_worthwhile =
        !bisection->is_worth_halving || bisection->is_worth_halving(event, bisection->data);
    bisection->unsure |= !is_worthwhile;
    return !is_worthwhile;
}

static bool stop(const LdcAccessEvent *event, void *data)
{
    (void)event, (void)data;
    return false;
}

static bool run_box(LdcBisection *bisection, const LdcBox *box, bool stepwise,
                    bool (*observe)(const LdcAccessEvent *event, void *data))
{
    LdcWatch watch = bisection->watch;
    watch.observe = observe;
    watch.data = bisection;
    return ldc_machine_run(bisection->machine, box, stepwise, &watch);
}

bool ldc_bisection_may_access(LdcBisection *bisection, const LdcBox *all)
{
    int64_t steps = bisection->machine->steps;
    bisection->machine->steps = LDC_LIMIT_FOOTPRINT_STEPS;
    bool quiet = run_box(bisection, all, false, stop);
    bisection->machine->steps = steps;
    return !quiet;
}

bool ldc_bisection_run_item(LdcBisection *bisection, const LdcBox *item,
                            bool (*observe)(const LdcAccessEvent *event, void *data))
{
    LdcWatch watch = bisection->watch;
    watch.observe = observe;
    watch.data = bisection->data;
    bool finished = ldc_machine_run(bisection->machine, item, true, &watch);
    bisection->unsure |= !finished;
    return finished;
}

// Whether no work-item of the box makes the access. With all iterations run at once, every box
// seems to reach n - 1 in `for (j = id; j < n; j += size)`. So a box that fails that quick test is
// run again iteration by iteration, on a small share of the budget.
static bool can_skip(LdcBisection *bisection, const LdcBox *box)
{
    LdcMachine *machine = bisection->machine;
    if (run_box(bisection, box, false, stop_if_worth_halving))
        return true;
    if (bisection->skips_stepwise_runs || machine->program->phis->len == 0 || machine->steps < 0)
        return false;
    int64_t reserved = machine->steps - machine->steps / STEPWISE_SHARE;
    machine->steps -= reserved;
    bool quiet = run_box(bisection, box, true, stop);
    bisection->skips_stepwise_runs = machine->steps < 0;
    machine->steps += reserved;
    return quiet;
}

bool ldc_bisection_run(LdcBisection *bisection, const LdcBox *box)
{
    if (bisection->machine->steps < 0) {
        bisection->unsure = true;
        return false;
    }
    // The highest dimension is halved first, so the first find has the least linear id.
    int dimension = 2;
    while (dimension >= 0 && box->first[dimension] == box->last[dimension])
        dimension--;
    if (dimension < 0)
        return bisection->examine(box, bisection->data);
    if (can_skip(bisection, box))
        return true;

    LdcBox lower = *box, upper = *box;
    lower.last[dimension] =
        box->first[dimension] + (box->last[dimension] - box->first[dimension]) / 2;
    upper.first[dimension] = lower.last[dimension] + 1;
    return ldc_bisection_run(bisection, &lower) && ldc_bisection_run(bisection, &upper);
}

LdcWitness ldc_question_witness(const LdcQuestion *question, const LdcBox *item,
                                const LdcAccessEvent *event)
{
    LdcWitness witness = {.extent = event->exact ? event->extent : LDC_EXTENT_ANY,
                          .certain = event->uncertainty == 0,
                          .is_atomic = event->access->flags & LDC_ACCESS_ATOMIC};
    for (int i = 0; i < 3; i++)
        witness.item[i] = question->machine->grid[LDC_WORD_OFFSET + i] + item->first[i];
    ldc_code_locate(question->kernel->code, event->access->file, event->access->line, &witness);
    return witness;
}
