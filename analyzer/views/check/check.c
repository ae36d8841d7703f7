// The findings of a trace, and what was not checked.
#include "analyzer/views/check/check.h"

#include "analyzer/model/text.h"
#include "analyzer/views/check/conditions.h"
#include "analyzer/views/check/suppressions.h"

#include <inttypes.h>

typedef void Printer(LdcOutput *output, const LdcVerdict *verdict);

typedef struct {
    LdcReport *report;
    LdcOutput *output;
    Printer *print;
    bool notes, coverage;
    LdcSuppressions *suppressions;
    LdcPostMortem *post_mortem;
    unsigned conditions;
} Check;

static void *check_open(LdcModel *model, const LdcViewOptions *options, LdcOutput *output,
                        GError **error)
{
    static const char *const names[] = {"text", "json", "sarif", "suppressions", NULL};
    static Printer *const printers[] = {ldc_check_print_text, ldc_check_print_json,
                                        ldc_check_print_sarif, ldc_check_print_suppressions};
    int format = ldc_view_choose_format(options->format, names, error);
    LdcSuppressions *suppressions = format < 0 ? NULL : ldc_suppressions_load(options, error);
    if (!suppressions)
        return NULL;
    Check *check = g_new(Check, 1);
    *check =
        (Check){ldc_report_new(model), output,       printers[format],           options->notes,
                options->coverage,     suppressions, ldc_post_mortem_new(model), 0};
    return check;
}

G_GNUC_PRINTF(2, 3) static void add_caveat(GPtrArray *caveats, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(caveats, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static const char *launches_were(uint64_t count)
{
    return count == 1 ? "launch was" : "launches were";
}

static void add_reasons(GPtrArray *caveats, const LdcCoverage *coverage, const char *state,
                        const GArray *reasons)
{
    for (guint i = 0; i < reasons->len; i++) {
        const LdcCoverageReason *reason = &g_array_index(reasons, LdcCoverageReason, i);
        g_autofree char *text = ldc_coverage_describe(coverage, reason);
        add_caveat(caveats, "%" PRIu64 " %s %s, the first of kernel '%s': %s", reason->launches,
                   launches_were(reason->launches), state,
                   reason->first_kernel ? reason->first_kernel : "?", text);
    }
}

static GPtrArray *describe_caveats(const LdcReport *report, const LdcTotals *totals)
{
    GPtrArray *caveats = ldc_view_describe_gaps(totals);
    if (totals->has_losses || totals->joined)
        add_caveat(caveats, "rules that need the missing history stayed silent");
    if (totals->unadapted)
        add_caveat(caveats, "PyTorch's tensors and operators were not followed: %s",
                   totals->unadapted);
    add_reasons(caveats, &report->coverage, "not analyzed",
                report->coverage.total.unanalyzed_reasons);
    add_reasons(caveats, &report->coverage, "checked only in part",
                report->coverage.total.undecided_reasons);
    for (size_t i = 0; i < LDC_GUARD_GAPS; i++) {
        const LdcUnguarded *gap = &report->guards.gaps[i];
        if (gap->launches)
            add_caveat(caveats,
                       "%" PRIu64 " %s not fully guarded, the first of kernel '%s' on %s: %s",
                       gap->launches, launches_were(gap->launches), gap->first_kernel,
                       gap->first_memory, gap->reason);
    }
    for (size_t i = 0; i < LDC_WATCH_GAPS; i++) {
        char *unwatched = ldc_unwatched_describe(report->unwatched, i);
        if (unwatched)
            g_ptr_array_add(caveats, unwatched);
    }
    if (report->paused_calls)
        add_caveat(caveats, "%" PRIu64 " call%s not checked, as the program had paused checking",
                   report->paused_calls, report->paused_calls == 1 ? " was" : "s were");
    if (totals->extension_calls)
        add_caveat(caveats,
                   "%" PRIu64 " extension call%s could not be followed, so nothing is "
                   "known across them of order or contents",
                   totals->extension_calls, ldc_plural(totals->extension_calls));
    if (totals->unfollowed_calls)
        add_caveat(caveats,
                   "%" PRIu64
                   " call%s could not be followed, such as a wait on a value, so nothing is "
                   "known across them of order or contents",
                   totals->unfollowed_calls, ldc_plural(totals->unfollowed_calls));
    if (totals->is_coarse || report->uncompared)
        add_caveat(caveats,
                   "too many commands were unfinished at once to compare them all for races");
    return caveats;
}

// These signals come from the program's own fault, and not from outside.
static bool has_crashed(const LdcTotals *totals)
{
    return totals->recording.ending &&
           g_regex_match_simple("SIG(SEGV|BUS|ABRT|ILL|FPE|TRAP)", totals->recording.ending, 0, 0);
}

void ldc_check_tell_news(void *view, void (*tell)(void *data, const LdcFinding *finding),
                         void *data)
{
    Check *check = view;
    check->output->has_own_line = false; // the program is still running
    const GPtrArray *all = check->report->findings;
    for (guint i = 0; i < all->len; i++) {
        LdcFinding *finding = all->pdata[i];
        if (finding->is_told || (finding->severity == LDC_NOTE && !check->notes))
            continue;
        finding->is_told = true;
        LdcSubject subject = ldc_subject_of(finding);
        if (!ldc_suppressions_match(check->suppressions, &subject))
            tell(data, finding);
    }
}

void ldc_check_judge(void *view, const LdcTotals *totals,
                     void (*take)(void *data, const LdcVerdict *verdict), void *data)
{
    Check *check = view;
    g_autoptr(GPtrArray) caveats = describe_caveats(check->report, totals);
    ldc_post_mortem_describe(check->post_mortem, totals->recording.is_running, caveats);
    const LdcCoverage *coverage = &check->report->coverage;
    if (has_crashed(totals) && coverage->total.launches && !coverage->has_inputs)
        add_caveat(caveats, "if a kernel caused the crash, " LDC_TRY_DEEP);
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    const GPtrArray *all = check->report->findings;
    for (guint i = 0; i < all->len; i++) {
        LdcFinding *finding = all->pdata[i];
        LdcSubject subject = ldc_subject_of(finding);
        if (ldc_suppressions_match(check->suppressions, &subject))
            continue;
        g_ptr_array_add(kept, finding);
    }
    take(data, &(LdcVerdict){check->report, totals, kept, all->len - kept->len, caveats,
                             check->notes, check->post_mortem, check->coverage});
}

// A process without an end marker does not count if no work was left open. A pool of processes
// kills its idle workers, and the trace has all that they did.
static bool has_lost_data(const LdcVerdict *verdict)
{
    LdcTotals totals = *verdict->totals;
    if (totals.recording.processes && !totals.recording.ending &&
        !ldc_post_mortem_has_open_work(verdict->post_mortem))
        totals.unended = 0;
    return !ldc_totals_is_complete(&totals);
}

static unsigned conditions_of(const LdcVerdict *verdict)
{
    static const unsigned of_severity[LDC_NOTE + 1] = {
        [LDC_ERROR] = LDC_HAS_ERROR, [LDC_WARNING] = LDC_HAS_WARNING};
    const LdcCoverage *coverage = &verdict->report->coverage;
    unsigned conditions =
        (has_lost_data(verdict) ? LDC_IS_INCOMPLETE : 0) |
        (coverage->source_launches && !coverage->analyzed_source_launches ? LDC_NONE_ANALYZED : 0) |
        (coverage->total.unanalyzed ? LDC_HAS_UNANALYZED : 0) |
        (coverage->total.undecided ? LDC_HAS_UNDECIDED : 0) |
        (coverage->total.launches ? 0 : LDC_HAS_NO_LAUNCHES);
    for (guint i = 0; i < verdict->findings->len; i++)
        conditions |= of_severity[((const LdcFinding *)verdict->findings->pdata[i])->severity];
    return conditions;
}

static void print_verdict(void *data, const LdcVerdict *verdict)
{
    Check *check = data;
    check->conditions = conditions_of(verdict);
    check->output->has_own_line = false; // the program may have written since the last news
    check->print(check->output, verdict);
}

static uint64_t check_finish(void *data, const LdcTotals *totals)
{
    Check *check = data;
    ldc_check_judge(check, totals, print_verdict, check);
    return check->conditions;
}

static void check_free(void *data)
{
    Check *check = data;
    ldc_suppressions_free(check->suppressions);
    ldc_post_mortem_free(check->post_mortem);
    ldc_report_free(check->report);
    g_free(check);
}

const LdcViewClass ldc_check_view = {check_open, check_finish, check_free};
