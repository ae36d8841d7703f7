// The result for people: the first difference, how the error grows, and what was compared.
#include "analyzer/views/diff/report.h"

#include "analyzer/model/text.h"
#include "analyzer/views/diff/next_step.h"
#include "analyzer/views/diff/wording.h"
#include "analyzer/views/view.h"

#include <inttypes.h>

enum { SITE_COLUMN = 48, GROWTH_COLUMN = 36 };

static const char *const run_names[] = {"A", "B"};

#define LINE(output, ...) (ldc_output_format(output, __VA_ARGS__), ldc_output_end_line(output))

static void print_place(LdcOutput *output, const LdcDifference *difference)
{
    const LdcDiffRemark *remark = &difference->comparison.worst;
    g_autofree char *launch = ldc_summary_name(ldc_difference_launch(difference));
    g_autofree char *argument = ldc_remark_argument(difference, remark);
    ldc_output_styled(output, LDC_STYLE_BOLD, launch);
    if (remark->aspect != LDC_ASPECT_PRESENCE &&
        ldc_difference_launch(difference)->kind != LDC_SUMMARY_LONE_DOWNLOAD)
        ldc_output_format(output, ", %s", ldc_aspect_name(remark->aspect));
    if (argument)
        ldc_output_format(output, " '%s'", argument);
}

static void print_difference(LdcOutput *output, const LdcDifference *difference)
{
    ldc_output_styled(output, LDC_STYLE_RED, "the runs differ");
    ldc_output_text(output, " first at ");
    print_place(output, difference);
    ldc_output_end_line(output);
    for (size_t side = 0; side < 2; side++) {
        g_autofree char *value = ldc_remark_value(difference, &difference->comparison.worst, side);
        ldc_output_format(output, "  %s: %s", run_names[side], value);
        if (difference->launches[side]) {
            ldc_output_tab(output, SITE_COLUMN);
            ldc_output_styled(output, LDC_STYLE_FAINT, difference->launches[side]->site);
        }
        ldc_output_end_line(output);
    }
    g_autofree char *verdict = ldc_difference_verdict(difference);
    LINE(output, "  %s", verdict);
    const LdcDiffRemark *input = ldc_difference_input(difference);
    for (size_t side = 0; input && side < 2; side++) {
        g_autofree char *name = ldc_remark_argument(difference, input);
        g_autofree char *writer = ldc_remark_writer(difference, input, side);
        LINE(output, "  %s: '%s' was last written by %s", run_names[side], name,
             writer ? writer : "a command that is not known");
    }
}

static void print_growth(LdcOutput *output, const LdcDiffResult *result)
{
    if (result->growth_count)
        LINE(output, "the error in outputs grows to:");
    for (size_t i = 0; i < result->growth_count; i++) {
        const LdcGrowthStep *step = &result->growth[i];
        ldc_output_format(output, "  %" PRIu64 "@%s ", step->number, step->kernel);
        if (step->argument)
            ldc_output_format(output, "'%s'", step->argument);
        else
            ldc_output_format(output, "'#%zu'", step->index);
        ldc_output_tab(output, GROWTH_COLUMN);
        LINE(output, "%.2e absolute, %.2e of the largest value", step->deviation.absolute,
             ldc_deviation_relative(step->deviation));
    }
}

static void print_count(LdcOutput *output, const char *label, uint64_t count)
{
    if (count)
        LINE(output, "  %s: %" PRIu64, label, count);
}

static void print_coverage(LdcOutput *output, const LdcDiffResult *result)
{
    const LdcCompared *coverage = &result->coverage;
    LINE(output, "compared %" PRIu64 " launch%s and %" PRIu64 " scalar%s", coverage->launches,
         coverage->launches == 1 ? "" : "es", coverage->scalars, ldc_plural(coverage->scalars));
    print_count(output, "buffers compared whole, by hash", coverage->by_hash);
    print_count(output, "buffers compared whole, element by element", coverage->by_elements);
    print_count(output, "buffers compared only by statistics and first bytes",
                coverage->by_statistics);
    print_count(output, "buffers compared only by their first bytes", coverage->by_first_bytes);
    print_count(output, "buffers compared only in part", coverage->in_part);
    print_count(output, "buffers not compared", coverage->unseen_buffers);
    print_count(output, "other arguments not compared", coverage->unseen_arguments);
    print_count(output, "transfers compared by their first bytes", coverage->transfers);
    print_count(output, "launches compared only by size, as events were lost",
                coverage->unsure_launches);
    print_count(output, "launches of kernels that were not analyzed",
                coverage->unanalyzed_launches);
    print_count(output, "launches that differ", result->differing);
    print_count(output, "transfers that differ", result->differing_transfers);
    if (ldc_difference_launch(&result->first) && ldc_compared_only_samples(coverage))
        LINE(output, "without --sample full, an earlier difference may have gone unseen");
    if (result->has_shared_kernels)
        LINE(output, "where threads or processes share a kernel, launches were paired by contents");
}

static void print_gaps(LdcOutput *output, const LdcDiffResult *result)
{
    if (result->unclear || result->unclear_transfers) {
        ldc_output_text(output, "could not judge ");
        if (result->unclear)
            ldc_output_format(output, "%" PRIu64 " launch%s%s", result->unclear,
                              result->unclear == 1 ? "" : "es",
                              result->unclear_transfers ? " and " : "");
        if (result->unclear_transfers)
            ldc_output_format(output, "%" PRIu64 " transfer%s", result->unclear_transfers,
                              ldc_plural(result->unclear_transfers));
        ldc_output_text(output, ", first ");
        print_place(output, &result->first_unclear);
        LINE(output, ": it is not the same, but %s",
             result->first_unclear.comparison.worst.match.reason);
    }
    for (size_t side = 0; side < 2; side++) {
        const LdcSummary *first = result->first_alone[side].launches[side];
        g_autofree char *name = first ? ldc_summary_name(first) : NULL;
        if (result->alone[side])
            LINE(output, "%s: %" PRIu64 " launch%s no partner in %s%s%s", run_names[side],
                 result->alone[side], result->alone[side] == 1 ? " has" : "es have",
                 run_names[!side], name ? ", first " : "", name ? name : "");
        g_autoptr(GPtrArray) gaps = ldc_view_describe_gaps(&result->totals[side]);
        for (guint i = 0; i < gaps->len; i++)
            LINE(output, "%s: %s", run_names[side], (const char *)gaps->pdata[i]);
    }
}

static void print_undecided(LdcOutput *output, const LdcDiffResult *result)
{
    LINE(output, "undecided: %s%s",
         ldc_difference_launch(&result->first_unclear) ? "bytes differ that could not be judged"
         : result->coverage.by_statistics
             ? "bytes differ, and only their statistics and first values are known to agree"
         : result->coverage.in_part
             ? "a launch may touch bytes below where its argument points, which no trace holds"
             : "what was compared agrees",
         ldc_diff_result_is_complete(result) ? "" : ", but a trace is incomplete");
}

void ldc_diff_print_text(LdcOutput *output, const LdcDiffResult *result,
                         const char *const traces[2])
{
    LdcDiffOutcome outcome = ldc_diff_result_outcome(result);
    if (outcome == LDC_OUTCOME_DIFFERENT)
        print_difference(output, &result->first);
    else if (outcome == LDC_OUTCOME_UNDECIDED)
        print_undecided(output, result);
    else
        LINE(output, "no difference%s in what was compared",
             ldc_tolerance_is_set(result->tolerance) ? " beyond the tolerance" : "");
    print_growth(output, result);
    print_coverage(output, result);
    print_gaps(output, result);
    LdcNextStep next = ldc_diff_next_step(result, traces);
    if (!next.command)
        return;
    LINE(output, "next, %s:", next.purpose);
    LINE(output, "  %s", next.command);
    g_free(next.command);
}
