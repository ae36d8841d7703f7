// The searches' entry points: their cache, and their budget.
#include "analyzer/kernels/checks/bisection.h"
#include "analyzer/kernels/limits.h"

// Scalars that change at each launch defeat the cache. So the searches of one parameter that find
// no certain witness share a total budget, of which each further search refunds a few steps.
enum { TOTAL_BUDGET = 4 * LDC_LIMIT_SEARCH_STEPS, REFUNDED_STEPS = 128, LEAST_STEPS = 256 };

enum { STEPS_OF_A_VISIT = 32 };

static int64_t next_budget(LdcQuestionState *state, LdcQuestionKind kind)
{
    int64_t *spent = &state->spent[kind];
    *spent = MAX(*spent - REFUNDED_STEPS, 0);
    int64_t left = TOTAL_BUDGET - *spent;
    // While little is left, searches get the minimum for free, so that refunds add up to a useful
    // budget.
    int64_t most = kind == LDC_PROBE ? LDC_LIMIT_PROBE_STEPS : LDC_LIMIT_SEARCH_STEPS;
    return left < LDC_LIMIT_SEARCH_STEPS / 16 ? LEAST_STEPS : MIN(left, most);
}

static void record_spending(LdcQuestionState *state, LdcQuestionKind kind,
                            const LdcQuestion *question)
{
    if (question->budget > LEAST_STEPS)
        state->spent[kind] += question->budget - question->machine->steps;
}

// Returns false if the launch has no work-items.
static bool begin(LdcQuestion *question, LdcQuestionState *state, LdcQuestionKind kind)
{
    question->machine->steps = question->budget = next_budget(state, kind);
    return ldc_machine_load(question->machine, state->key, &question->all);
}

static LdcSearch run_search(LdcQuestion *question, LdcQuestionState *state, LdcQuestionKind kind,
                            LdcWitness *witness)
{
    question->machine = state->machine;
    if (!begin(question, state, kind))
        return LDC_SEARCH_NONE;
    LdcSearch outcome = kind == LDC_FIND_ACCESS ? ldc_question_find_access(question, witness)
                                                : ldc_question_find_first_read(question, witness);
    if (outcome != LDC_SEARCH_FOUND || !witness->certain)
        record_spending(state, kind, question);
    bool lost = question->kernel->slice->lost[question->parameter];
    return outcome == LDC_SEARCH_NONE && lost ? LDC_SEARCH_UNKNOWN : outcome;
}

static LdcSearch ask(const LdcInvocation *invocation, LdcQuestionKind kind, LdcRowSelection rows,
                     size_t parameter, LdcDirection direction, LdcExtent within,
                     LdcWitness *witness)
{
    LdcKernelCode *kernel = invocation->kernel;
    if (parameter >= kernel->parameter_count || within.begin >= within.end)
        return LDC_SEARCH_NONE;
    LdcExtent widest = ldc_kernel_code_widest_footprints(kernel)[parameter].extents[direction];
    if (widest.begin >= widest.end)
        return LDC_SEARCH_NONE;
    LdcQuestionState *state = ldc_kernel_code_question_state(kernel, parameter, rows);
    if (!state->program)
        return LDC_SEARCH_UNKNOWN;

    ldc_program_read_launch(state->program, invocation, state->key);
    uint64_t *words = state->key + state->memo.key_words - LDC_QUESTION_WORDS;
    words[0] = (uint64_t)kind << 1 | direction;
    words[1] = (uint64_t)within.begin;
    words[2] = (uint64_t)within.end;
    bool known;
    LdcAnswer *answer = ldc_memo_place(&state->memo, state->key, &known);
    if (!known) {
        LdcQuestion question = {.kernel = kernel,
                                .parameter = parameter,
                                .rows = rows,
                                .direction = direction,
                                .within = within};
        answer->outcome = run_search(&question, state, kind, &answer->witness);
    }
    if (answer->outcome == LDC_SEARCH_FOUND && witness)
        *witness = answer->witness;
    return answer->outcome;
}

LdcSearch ldc_invocation_find_access(const LdcInvocation *invocation, size_t parameter,
                                     LdcDirection direction, LdcExtent within, LdcWitness *witness)
{
    return ask(invocation, LDC_FIND_ACCESS, LDC_ROWS_ACCESSES, parameter, direction, within,
               witness);
}

LdcSearch ldc_invocation_find_first_read(const LdcInvocation *invocation, size_t parameter,
                                         LdcExtent within, LdcWitness *witness)
{
    LdcSearch search = ask(invocation, LDC_FIND_FIRST_READ, LDC_ROWS_ACCESSES, parameter, LDC_READ,
                           within, witness);
    const LdcKernelSlice *slice = invocation->kernel->slice;
    return search == LDC_SEARCH_UNKNOWN && slice && slice->has_steps[parameter]
               ? ask(invocation, LDC_FIND_FIRST_READ, LDC_ROWS_WITH_STEPS, parameter, LDC_READ,
                     within, witness)
               : search;
}

static bool narrow_stores(const LdcInvocation *invocation, size_t parameter, LdcExtent within,
                          GPtrArray *accesses)
{
    LdcQuestionState *state =
        ldc_kernel_code_question_state(invocation->kernel, parameter, LDC_ROWS_ACCESSES);
    if (!state->program)
        return false;
    LdcQuestion question = {.kernel = invocation->kernel,
                            .parameter = parameter,
                            .within = within,
                            .machine = state->machine};
    ldc_program_read_launch(state->program, invocation, state->key);
    if (!begin(&question, state, LDC_FIND_STORES))
        return true;
    bool is_whole = ldc_question_find_stores(&question, accesses);
    if (question.machine->steps < 0)
        record_spending(state, LDC_FIND_STORES, &question);
    return is_whole;
}

// Returns the traits that do not apply. A store's traits cover all its work-items, but the one that
// stores to `within` may be known not to store a constant NaN, or known to store one.
static unsigned rule_out_traits(const LdcInvocation *invocation, size_t parameter, LdcExtent within,
                                const GPtrArray *accesses)
{
    const LdcKernelSlice *slice = invocation->kernel->slice;
    if (!slice || !slice->has_constant_stores)
        return 0;
    LdcWitness witness = {0};
    LdcSearch search = ask(invocation, LDC_FIND_ACCESS, LDC_ROWS_CONSTANT_STORES, parameter,
                           LDC_WRITE, within, &witness);
    if (search == LDC_SEARCH_NONE)
        return LDC_STORE_CONSTANT_NAN;
    // The witness may be an earlier store, which the last one has overwritten.
    const LdcSliceAccess *last = accesses->len == 1 ? accesses->pdata[0] : NULL;
    bool is_constant = search == LDC_SEARCH_FOUND && witness.certain && last &&
                       last->line == witness.line && last->traits & LDC_STORE_CONSTANT_NAN &&
                       witness.extent.begin == within.begin && witness.extent.end == within.end;
    return is_constant
               ? LDC_STORE_MAKES_NAN | LDC_STORE_MAKES_NAN_OF_INFINITY | LDC_STORE_FROM_VARIABLE
               : 0;
}

GArray *ldc_invocation_find_stores(const LdcInvocation *invocation, size_t parameter,
                                   LdcExtent within)
{
    const LdcKernelSlice *slice = invocation->kernel->slice;
    GArray *stores = g_array_new(false, false, sizeof(LdcStore));
    if (parameter >= invocation->kernel->parameter_count)
        return stores;
    g_autoptr(GPtrArray) accesses = g_ptr_array_new();
    if (slice && !narrow_stores(invocation, parameter, within, accesses)) {
        g_ptr_array_set_size(accesses, 0);
        for (int i = 0; i < slice->access_count; i++)
            if (slice->accesses[i].parameter == parameter &&
                slice->accesses[i].direction == LDC_WRITE &&
                !(slice->accesses[i].flags & LDC_ACCESS_DETAILS))
                g_ptr_array_add(accesses, &slice->accesses[i]);
    }
    unsigned ruled_out = rule_out_traits(invocation, parameter, within, accesses);
    for (unsigned i = 0; i < accesses->len; i++) {
        const LdcSliceAccess *access = accesses->pdata[i];
        LdcStore store = {.traits = access->traits & ~ruled_out};
        ldc_code_locate(invocation->kernel->code, access->file, access->line, &store.place);
        g_array_append_val(stores, store);
    }
    if (!slice || slice->lost[parameter]) {
        LdcStore unknown = {.traits = LDC_STORE_MAKES_NAN | LDC_STORE_MAKES_INFINITY};
        g_array_append_val(stores, unknown);
    }
    return stores;
}

typedef struct {
    const LdcQuestion *question;
    LdcBisection bisection;
    const LdcBox *item;
    bool (*visit)(const LdcWitness *witness, void *data);
    void *data;
    bool ended; // by the visitor
} Visit;

static bool can_be_certain(const LdcAccessEvent *event, void *data)
{
    (void)data;
    return !((event->taint | event->uncertainty) & LDC_TAINT_ALWAYS);
}

static bool visit_access(const LdcAccessEvent *event, void *data)
{
    Visit *visit_state = data;
    if (event->exact && event->uncertainty == 0) {
        LdcWitness witness = ldc_question_witness(visit_state->question, visit_state->item, event);
        visit_state->question->machine->steps -= STEPS_OF_A_VISIT;
        visit_state->ended = !visit_state->visit(&witness, visit_state->data);
    }
    return !visit_state->ended;
}

static bool visit_item(const LdcBox *item, void *data)
{
    Visit *visit_state = data;
    visit_state->item = item;
    return ldc_bisection_run_item(&visit_state->bisection, item, visit_access);
}

static void visit_accesses(const LdcInvocation *invocation, LdcQuestionKind kind, size_t parameter,
                           LdcDirection direction, LdcExtent within,
                           bool (*visit)(const LdcWitness *witness, void *data), void *data)
{
    if (parameter >= invocation->kernel->parameter_count || within.begin >= within.end)
        return;
    LdcQuestionState *state =
        ldc_kernel_code_question_state(invocation->kernel, parameter, LDC_ROWS_ACCESSES);
    if (!state->program)
        return;
    // The visitor may start a search, which uses the state's own machine.
    g_autoptr(LdcMachine) machine = ldc_machine_new(state->program);
    LdcQuestion question = {
        .kernel = invocation->kernel, .parameter = parameter, .machine = machine};
    ldc_program_read_launch(state->program, invocation, state->key);
    if (!begin(&question, state, kind))
        return;

    Visit visit_state = {.question = &question, .visit = visit, .data = data};
    visit_state.bisection =
        (LdcBisection){.machine = machine,
                       .watch = {.directions = 1U << direction, .within = within},
                       .is_worth_halving = can_be_certain,
                       .examine = visit_item,
                       .data = &visit_state};
    ldc_bisection_run(&visit_state.bisection, &question.all);
    if (!visit_state.ended)
        record_spending(state, kind, &question);
}

void ldc_invocation_visit_accesses(const LdcInvocation *invocation, size_t parameter,
                                   LdcDirection direction, LdcExtent within,
                                   bool (*visit)(const LdcWitness *witness, void *data), void *data)
{
    visit_accesses(invocation, LDC_VISIT, parameter, direction, within, visit, data);
}

void ldc_invocation_probe_accesses(const LdcInvocation *invocation, size_t parameter,
                                   LdcDirection direction, LdcExtent within,
                                   bool (*visit)(const LdcWitness *witness, void *data), void *data)
{
    visit_accesses(invocation, LDC_PROBE, parameter, direction, within, visit, data);
}
