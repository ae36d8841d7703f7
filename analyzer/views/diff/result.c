// Keeps the first of each kind of difference, and the steps by which the error grows.
#include "analyzer/views/diff/result.h"

void ldc_difference_clear(LdcDifference *difference)
{
    g_free(difference->launches[0]);
    g_free(difference->launches[1]);
    *difference = (LdcDifference){0};
}

// Within one launch, an input comes before an output, and the launch's own samples before those of
// a transfer.
static bool comes_before(const LdcSummary *launch, const LdcComparison *comparison,
                         const LdcDifference *other)
{
    const LdcSummary *old = ldc_difference_launch(other);
    if (launch->standing.position != old->standing.position)
        return launch->standing.position < old->standing.position;
    if (comparison->worst.aspect != other->comparison.worst.aspect)
        return comparison->worst.aspect < other->comparison.worst.aspect;
    return launch->kind != old->kind ? launch->kind < old->kind
                                     : launch->parameter < old->parameter;
}

void ldc_difference_keep_first(LdcDifference *kept, const LdcSummary *a, const LdcSummary *b,
                               const LdcComparison *comparison)
{
    const LdcSummary *old = ldc_difference_launch(kept), *launch = a ? a : b;
    if (!launch || (old && !comes_before(launch, comparison, kept)))
        return;
    ldc_difference_clear(kept);
    *kept = (LdcDifference){{ldc_summary_copy(a), ldc_summary_copy(b)}, *comparison};
}

static void note_growth(LdcDiffResult *result, const LdcSummary *launch,
                        const LdcDiffRemark *remark)
{
    LdcGrowthStep *steps = result->growth;
    size_t count = result->growth_count;
    double error = ldc_deviation_relative(remark->match.deviation);
    if (error <= (count ? ldc_deviation_relative(steps[count - 1].deviation) : 0))
        return;
    // Pairs do not come quite in the program's order.
    while (count && steps[count - 1].position > launch->standing.position)
        count--;
    if (count > 1 && ldc_deviation_relative(steps[count - 1].deviation) <
                         2 * ldc_deviation_relative(steps[count - 2].deviation))
        count--;
    if (count == LDC_MAX_GROWTH_STEPS) {
        count /= 2;
        for (size_t i = 1; i < count; i++)
            steps[i] = steps[2 * i];
    }
    size_t index = remark->indices[0];
    steps[count] = (LdcGrowthStep){launch->kernel, launch->arguments[index].name,
                                   launch->number, launch->standing.position,
                                   index,          remark->match.deviation};
    result->growth_count = count + 1;
}

void ldc_diff_result_count(LdcDiffResult *result, const LdcSummary *a, const LdcSummary *b,
                           const LdcComparison *comparison)
{
    if (comparison->coverage.by_statistics &&
        (!result->coverage.by_statistics ||
         a->standing.position < result->first_by_statistics.position)) {
        result->first_by_statistics.kernel = a->kernel;
        result->first_by_statistics.number = a->number;
        result->first_by_statistics.position = a->standing.position;
    }
    ldc_compared_add(&result->coverage, &comparison->coverage);
    if (ldc_tolerance_is_set(result->tolerance))
        note_growth(result, a, &comparison->largest);
    if (comparison->worst.match.agreement == LDC_AGREEMENT_UNCLEAR) {
        ++*(ldc_summary_is_transfer(a) ? &result->unclear_transfers : &result->unclear);
        ldc_difference_keep_first(&result->first_unclear, a, b, comparison);
    }
}

LdcDiffOutcome ldc_diff_result_outcome(const LdcDiffResult *result)
{
    if (ldc_difference_launch(&result->first))
        return LDC_OUTCOME_DIFFERENT;
    bool is_open = ldc_difference_launch(&result->first_unclear) ||
                   result->coverage.by_statistics || result->coverage.in_part ||
                   !ldc_diff_result_is_complete(result);
    return is_open ? LDC_OUTCOME_UNDECIDED : LDC_OUTCOME_SAME;
}

void ldc_diff_result_clear(LdcDiffResult *result)
{
    ldc_difference_clear(&result->first);
    ldc_difference_clear(&result->first_unclear);
    ldc_difference_clear(&result->first_alone[0]);
    ldc_difference_clear(&result->first_alone[1]);
}
