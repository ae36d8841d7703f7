// Counts launches by kernel name and by reason.
#include "analyzer/rules/coverage.h"
#include "analyzer/model/api.h"

enum { MAX_REASONS = 64 };

#define TRY_DEEP "record with --deep, which may tell more"

static const char *const open_questions[] = {
    [LDC_OPEN_BOUNDS] = ("an index depends on data, or was too hard to follow; " TRY_DEEP),
    [LDC_OPEN_STORED_POINTER] = ("it uses pointers from a struct or from memory, which no rule "
                                 "follows; pass them as parameters"),
    [LDC_OPEN_ALLOCATION] = "a pointer is not known to lie in an allocation that was recorded, so "
                            "its bounds are unknown",
    [LDC_OPEN_ACCESS_FLAG] = ("it may write a read-only buffer or read a write-only one, under a "
                              "condition that was too hard to follow; " TRY_DEEP),
    [LDC_OPEN_FIRST_READ] =
        "it may read bytes that nothing has written; fill the whole buffer first to rule that out",
    [LDC_OPEN_OVERLAP] =
        "its bytes may overlap those of an unordered command, a mapping or another argument; order "
        "the commands, or use separate buffers, to rule that out",
    [LDC_OPEN_HAND_OFF] =
        "only a fence in a kernel may order it with another command; add an event to be sure",
    [LDC_OPEN_NAN] = "it may have made a NaN, which cannot be told from a constant or an older "
                     "one; record with --capture to see each value",
    [LDC_OPEN_INSIDE] = ("its barriers or its own arrays depend on data, or it is too long to "
                         "follow to its end; " TRY_DEEP),
    [LDC_OPEN_STORES] =
        ("two work-items store to one place, which is a race if their values differ; " TRY_DEEP),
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

static void count_reason(GArray *reasons, const char *text, const char *kernel)
{
    for (guint i = 0; i < reasons->len; i++) {
        LdcCoverageReason *reason = &g_array_index(reasons, LdcCoverageReason, i);
        if (reason->text == text) {
            reason->launches++;
            return;
        }
    }
    if (reasons->len < MAX_REASONS)
        g_array_append_vals(reasons, &(LdcCoverageReason){text, kernel, 1}, 1);
}

void ldc_coverage_add(LdcCoverage *coverage, const LdcCommand *launch)
{
    const char *kernel = launch->launch.name, *reason = launch->launch.unanalyzed;
    LdcKernelCoverage *const both[] = {&coverage->total, counts_of(coverage, kernel)};
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++) {
        both[i]->launches++;
        both[i]->unanalyzed += reason != NULL;
        if (reason)
            count_reason(both[i]->unanalyzed_reasons, reason, kernel);
    }
    bool has_source = ldc_command_api(launch)->has_source;
    coverage->source_launches += has_source;
    coverage->analyzed_source_launches += has_source && !reason;
}

void ldc_coverage_leave_open(LdcCoverage *coverage, LdcCommand *launch, LdcOpenQuestion question)
{
    unsigned earlier = launch->launch.open_questions;
    if (launch->call.status != 0 || launch->launch.unanalyzed || earlier >> question & 1)
        return;
    const char *kernel = launch->launch.name;
    LdcKernelCoverage *const both[] = {&coverage->total, counts_of(coverage, kernel)};
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++) {
        both[i]->undecided += !earlier;
        count_reason(both[i]->undecided_reasons, open_questions[question], kernel);
    }
    launch->launch.open_questions |= 1U << question;
}
