// Lists the stores that may have left the last value in some bytes.
#include "analyzer/kernels/checks/bisection.h"
#include "analyzer/kernels/limits.h"

typedef struct {
    const LdcQuestion *question;
    LdcBisection bisection;
    GPtrArray *found; // of LdcSliceAccess
    GPtrArray *own;   // those of the work-item in hand
} Search;

static void add_once(GPtrArray *accesses, const LdcSliceAccess *access)
{
    if (!g_ptr_array_find(accesses, access, NULL))
        g_ptr_array_add(accesses, (void *)access);
}

static bool collect(const LdcAccessEvent *event, void *data)
{
    add_once(data, event->access);
    return true;
}

// Any work-item may make a store whose offset is never known, so it is listed without bisecting.
static bool is_worth_halving(const LdcAccessEvent *event, void *data)
{
    Search *search = data;
    if (event->taint & LDC_TAINT_ALWAYS)
        add_once(search->found, event->access);
    return !(event->taint & LDC_TAINT_ALWAYS);
}

static bool observe(const LdcAccessEvent *event, void *data)
{
    Search *search = data;
    LdcExtent within = search->question->within;
    if (event->exact && event->uncertainty == 0 && !(event->access->traits & LDC_STORE_RELOADS) &&
        event->extent.begin <= within.begin && event->extent.end >= within.end)
        g_ptr_array_set_size(search->own, 0);
    return collect(event, search->own);
}

static bool examine(const LdcBox *item, void *data)
{
    Search *search = data;
    g_ptr_array_set_size(search->own, 0);
    bool finished = ldc_bisection_run_item(&search->bisection, item, observe);
    for (unsigned i = 0; i < search->own->len; i++)
        add_once(search->found, search->own->pdata[i]);
    return finished;
}

bool ldc_question_find_stores(const LdcQuestion *question, GPtrArray *accesses)
{
    LdcMachine *machine = question->machine;
    LdcWatch watch = {1U << LDC_WRITE, 0, question->within, collect, accesses};
    int64_t steps = machine->steps;
    machine->steps = LDC_LIMIT_FOOTPRINT_STEPS;
    bool is_complete = ldc_machine_run(machine, &question->all, false, &watch);
    machine->steps = steps;
    if (!is_complete || accesses->len < 2)
        return is_complete;

    g_autoptr(GPtrArray) found = g_ptr_array_new();
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    Search search = {.question = question, .found = found, .own = own};
    search.bisection = (LdcBisection){.machine = machine,
                                      .watch = watch,
                                      .is_worth_halving = is_worth_halving,
                                      .examine = examine,
                                      .data = &search};
    if (ldc_bisection_run(&search.bisection, &question->all)) {
        g_ptr_array_set_size(accesses, 0);
        g_ptr_array_extend(accesses, found, NULL, NULL);
    }
    return true;
}
