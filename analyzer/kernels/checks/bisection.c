// Halves boxes of work-items for as long as they may hold a watched access.
#include "analyzer/kernels/checks/bisection.h"

#include "analyzer/kernels/limits.h"

enum { CLOSER_LOOK_SHARE = 64 };

static bool stop_if_promising(const LdcAccessEvent *event, void *data)
{
    LdcBisection *bisection = data;
    bool promising = !bisection->is_promising || bisection->is_promising(event, bisection->data);
    bisection->unsure |= !promising;
    return !promising;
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
    bisection->machine->steps = LDC_LIMIT_SURVEY_STEPS;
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

// Taken all at once, the iterations of `for (j = id; j < n; j += size)` seem to reach n - 1 from
// any box. One after another they do so from few.
static bool can_skip(LdcBisection *bisection, const LdcBox *box)
{
    LdcMachine *machine = bisection->machine;
    if (run_box(bisection, box, false, stop_if_promising))
        return true;
    if (bisection->hasty || machine->program->phis->len == 0 || machine->steps < 0)
        return false;
    int64_t withheld = machine->steps - machine->steps / CLOSER_LOOK_SHARE;
    machine->steps -= withheld;
    bool quiet = run_box(bisection, box, true, stop);
    bisection->hasty = machine->steps < 0;
    machine->steps += withheld;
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
                          .certain = event->doubt == 0,
                          .is_atomic = event->access->flags & LDC_ACCESS_ATOMIC};
    for (int i = 0; i < 3; i++)
        witness.item[i] = question->machine->grid[LDC_WORD_OFFSET + i] + item->first[i];
    ldc_code_locate(question->kernel->code, event->access->file, event->access->line, &witness);
    return witness;
}
