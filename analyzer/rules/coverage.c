// Counts launches by kernel name and by reason.
#include "analyzer/rules/coverage.h"

enum { MAX_REASONS = 64 };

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

void ldc_coverage_count(LdcCoverage *coverage, const LdcCommand *launch)
{
    const char *kernel = launch->launch.name, *reason = launch->launch.unanalyzed;
    LdcKernelCoverage *const both[] = {&coverage->total, counts_of(coverage, kernel)};
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++) {
        both[i]->launches++;
        both[i]->unanalyzed += reason != NULL;
        if (reason)
            count_reason(both[i]->unanalyzed_reasons, reason, kernel);
    }
    bool is_opencl = !launch->call.function->is_cuda && !launch->call.function->openmp;
    coverage->opencl_launches += is_opencl;
    coverage->analyzed_opencl_launches += is_opencl && !reason;
}

void ldc_coverage_leave_open(LdcCoverage *coverage, LdcCommand *launch, const char *reason)
{
    if (launch->kind != LDC_COMMAND_LAUNCH || launch->call.status != 0 ||
        launch->launch.unanalyzed || launch->launch.open_question == reason)
        return;
    const char *kernel = launch->launch.name;
    LdcKernelCoverage *const both[] = {&coverage->total, counts_of(coverage, kernel)};
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++) {
        both[i]->undecided += !launch->launch.open_question;
        count_reason(both[i]->undecided_reasons, reason, kernel);
    }
    launch->launch.open_question = reason;
}
