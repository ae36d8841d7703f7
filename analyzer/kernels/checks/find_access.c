// Looks for a work-item that touches given bytes.
#include "analyzer/kernels/checks/bisection.h"

// An uncertain access at a known offset is seldom of use and seldom found, so the search for one
// gets only this fraction of the budget.
enum { UNCERTAIN_SHARE = 16 };

typedef struct {
    const LdcQuestion *question;
    LdcBisection bisection;
    const LdcBox *item;
    LdcWitness *witness;
    bool found;
    bool accepts_uncertain; // whether an uncertain witness ends the search
    bool passed_over_uncertain;
} Search;

static bool is_satisfied(const Search *search)
{
    return search->found && (search->witness->certain || search->accepts_uncertain);
}

static bool is_worth_halving(const LdcAccessEvent *event, void *data)
{
    Search *search = data;
    if (event->taint & LDC_TAINT_ALWAYS && !ldc_extent_is_any(search->question->within))
        return false;
    if (!(event->uncertainty & LDC_TAINT_ALWAYS))
        return true;
    bool by_data = (event->uncertainty & LDC_TAINT_REASONS) == LDC_TAINT_DATA;
    search->passed_over_uncertain |= by_data;
    return by_data && search->accepts_uncertain;
}

static bool observe(const LdcAccessEvent *event, void *data)
{
    Search *search = data;
    bool placed = event->exact || ldc_extent_is_any(search->question->within);
    bool by_data = (event->uncertainty & LDC_TAINT_REASONS) == LDC_TAINT_DATA;
    search->bisection.unsure = true;
    if (placed && (event->uncertainty == 0 || (by_data && !search->found))) {
        *search->witness = ldc_question_witness(search->question, search->item, event);
        search->found = true;
    }
    return !is_satisfied(search);
}

static bool examine(const LdcBox *item, void *data)
{
    Search *search = data;
    search->item = item;
    ldc_bisection_run_item(&search->bisection, item, observe);
    return !is_satisfied(search);
}

static void examine_corner(Search *search, const uint64_t *ids)
{
    LdcBox item;
    for (int i = 0; i < 3; i++)
        item.first[i] = item.last[i] = ids[i];
    examine(&item, search);
    search->item = NULL;
}

LdcSearch ldc_question_find_access(const LdcQuestion *question, LdcWitness *witness)
{
    LdcMachine *machine = question->machine;
    Search search = {.question = question, .witness = witness};
    LdcBisection *bisection = &search.bisection;
    *bisection = (LdcBisection){
        .machine = machine,
        .watch = {.directions = 1U << question->direction, .within = question->within},
        .is_worth_halving = is_worth_halving,
        .examine = examine,
        .data = &search};
    if (!ldc_bisection_may_access(bisection, &question->all))
        return LDC_SEARCH_NONE;

    // More is known of the first work-item than of others: its local id, whatever the local size.
    examine_corner(&search, question->all.first);
    if (!is_satisfied(&search))
        ldc_bisection_run(bisection, &question->all);
    if (!is_satisfied(&search) && bisection->unsure) {
        // Overruns are most likely in the last work-item, which the budget may not have reached.
        int64_t left = machine->steps;
        machine->steps = question->budget / 4;
        examine_corner(&search, question->all.last);
        machine->steps += left - question->budget / 4;
    }
    if (!search.found && search.passed_over_uncertain && machine->steps > 0) {
        int64_t reserved = ldc_extent_is_any(question->within)
                               ? 0
                               : machine->steps - machine->steps / UNCERTAIN_SHARE;
        machine->steps -= reserved;
        search.accepts_uncertain = true;
        ldc_bisection_run(bisection, &question->all);
        machine->steps += reserved;
    }
    if (search.found)
        return LDC_SEARCH_FOUND;
    return bisection->unsure ? LDC_SEARCH_UNKNOWN : LDC_SEARCH_NONE;
}
