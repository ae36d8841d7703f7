// Counts launches by kernel name and by reason.
#include "analyzer/rules/coverage.h"
#include "analyzer/model/api.h"

enum { MAX_REASONS = 64 };

static const unsigned questions_of_inputs =
    1 << LDC_OPEN_BOUNDS | 1 << LDC_OPEN_ACCESS_FLAG | 1 << LDC_OPEN_INSIDE | 1 << LDC_OPEN_STORES;

static const char *const open_questions[] = {
    [LDC_OPEN_BOUNDS] = "an index depends on data, or was too hard to follow",
    [LDC_OPEN_STORED_POINTER] = ("it uses pointers that it loads from memory, which no rule "
                                 "follows; pass them as parameters"),
    [LDC_OPEN_ALLOCATION] = "a pointer is not known to lie in an allocation that was recorded, so "
                            "its bounds are unknown",
    [LDC_OPEN_ACCESS_FLAG] = "it may write a read-only buffer or read a write-only one, under a "
                             "condition that was too hard to follow",
    [LDC_OPEN_FIRST_READ] =
        "it may read bytes that nothing has written; fill the whole buffer first to rule that out",
    [LDC_OPEN_OVERLAP] =
        "its bytes may overlap those of an unordered command, a mapping or another argument; order "
        "the commands, or use separate buffers, to rule that out",
    [LDC_OPEN_HAND_OFF] =
        "only a fence in a kernel may order it with another command; add an event to be sure",
    [LDC_OPEN_NAN] = "it may have made a NaN, which cannot be told from a constant or an older "
                     "one; record with --capture to see each value",
    [LDC_OPEN_INSIDE] = "data decides its barriers, how it uses its own arrays, or whether its "
                        "threads race",
    [LDC_OPEN_LENGTH] = "it is too long to simulate to its end, or its kernel has been launched in "
                        "too many ways; 'replay --deep' simulates a capture for longer",
    [LDC_OPEN_LOCAL_SIZE] =
        "the driver chooses its local size, which the kernel depends on; pass one",
    [LDC_OPEN_CODE] = "it has code that the simulator cannot run",
    [LDC_OPEN_STORES] = "two threads store to one place, which is a race if their values differ",
    [LDC_OPEN_TILE] = "threads of one block may conflict, but Triton gives some of them work whose "
                      "results it drops",
    [LDC_OPEN_INPUTS] = "its inputs could not be recorded, as when they pass --capture-limit",
};

static LdcKernelCoverage new_counts(const char *kernel)
{
    return (LdcKernelCoverage){
        kernel, .unanalyzed_reasons = g_array_new(FALSE, FALSE, sizeof(LdcCoverageReason)),
        .undecided_reasons = g_array_new(FALSE, FALSE, sizeof(LdcCoverageReason))};
}

static void clear_counts(LdcKernelCoverage *counts)
{
    g_array_unref(counts->unanalyzed_reasons);
    g_array_unref(counts->undecided_reasons);
}

static void free_counts(void *counts)
{
    clear_counts(counts);
    g_free(counts);
}

void ldc_coverage_init(LdcCoverage *coverage)
{
    *coverage = (LdcCoverage){.total = new_counts(NULL),
                              .kernels = g_ptr_array_new_with_free_func(free_counts),
                              .by_name = g_hash_table_new(NULL, NULL)};
}

void ldc_coverage_clear(LdcCoverage *coverage)
{
    clear_counts(&coverage->total);
    g_ptr_array_unref(coverage->kernels);
    g_hash_table_unref(coverage->by_name);
}

static LdcKernelCoverage *counts_of(LdcCoverage *coverage, const char *kernel)
{
    LdcKernelCoverage *counts = g_hash_table_lookup(coverage->by_name, kernel);
    if (!counts) {
        counts = g_new(LdcKernelCoverage, 1);
        *counts = new_counts(kernel);
        g_ptr_array_add(coverage->kernels, counts);
        g_hash_table_insert(coverage->by_name, (void *)kernel, counts);
    }
    return counts;
}

static LdcCoverageReason *find_reason(const GArray *reasons, const char *text)
{
    for (guint i = 0; i < reasons->len; i++)
        if (g_array_index(reasons, LdcCoverageReason, i).text == text)
            return &g_array_index(reasons, LdcCoverageReason, i);
    return NULL;
}

static void count_reason(GArray *reasons, const char *text, const char *kernel, bool needs_inputs)
{
    LdcCoverageReason *reason = find_reason(reasons, text);
    if (reason)
        reason->launches++;
    else if (reasons->len < MAX_REASONS)
        g_array_append_vals(reasons, &(LdcCoverageReason){text, kernel, 1, needs_inputs}, 1);
}

void ldc_coverage_add(LdcCoverage *coverage, const LdcCommand *launch)
{
    const char *kernel = launch->launch.name, *reason = ldc_launch_unknown(&launch->launch);
    if (launch->call.scope.is_paused)
        reason = "the program had paused checking";
    LdcKernelCoverage *const both[] = {&coverage->total, counts_of(coverage, kernel)};
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++) {
        both[i]->launches++;
        both[i]->unanalyzed += reason != NULL;
        if (reason)
            count_reason(both[i]->unanalyzed_reasons, reason, kernel, false);
    }
    bool has_source = ldc_command_api(launch)->has_source;
    coverage->source_launches += has_source;
    coverage->analyzed_source_launches += has_source && !reason;
}

void ldc_coverage_leave_open(LdcCoverage *coverage, LdcCommand *launch, LdcOpenQuestion question)
{
    unsigned earlier = launch->launch.open_questions;
    if (launch->call.status != 0 || ldc_launch_unknown(&launch->launch) ||
        launch->call.scope.is_paused || earlier >> question & 1)
        return;
    const char *kernel = launch->launch.name;
    LdcKernelCoverage *const both[] = {&coverage->total, counts_of(coverage, kernel)};
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++) {
        both[i]->undecided += !earlier;
        count_reason(both[i]->undecided_reasons, open_questions[question], kernel,
                     questions_of_inputs >> question & 1);
    }
    launch->launch.open_questions |= 1U << question;
}

void ldc_coverage_settle(LdcCoverage *coverage, LdcCommand *launch, LdcOpenQuestion question)
{
    if (!(launch->launch.open_questions >> question & 1))
        return;
    launch->launch.open_questions &= ~(1U << question);
    const char *text = open_questions[question];
    LdcKernelCoverage *const both[] = {&coverage->total, counts_of(coverage, launch->launch.name)};
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++) {
        both[i]->undecided -= !launch->launch.open_questions;
        GArray *reasons = both[i]->undecided_reasons;
        LdcCoverageReason *reason = find_reason(reasons, text);
        if (--reason->launches == 0)
            g_array_remove_index(reasons, (guint)(reason - (LdcCoverageReason *)reasons->data));
    }
    // The total may have named this kernel.
    LdcCoverageReason *total = find_reason(coverage->total.undecided_reasons, text);
    if (!total || total->first_kernel != both[1]->kernel ||
        find_reason(both[1]->undecided_reasons, text))
        return;
    for (guint i = coverage->kernels->len; i-- > 0;) {
        const LdcKernelCoverage *counts = coverage->kernels->pdata[i];
        if (find_reason(counts->undecided_reasons, text))
            total->first_kernel = counts->kernel;
    }
}

char *ldc_coverage_describe(const LdcCoverage *coverage, const LdcCoverageReason *reason)
{
    bool suggests_deep = reason->needs_inputs && !coverage->has_inputs;
    return g_strconcat(reason->text, suggests_deep ? "; " LDC_TRY_DEEP : "", NULL);
}
