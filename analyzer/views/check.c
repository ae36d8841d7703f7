// The findings of a trace, and what was not checked.
#include "analyzer/views/check.h"

#include "analyzer/text.h"

#include <inttypes.h>

typedef void Printer(LdcOutput *output, const LdcVerdict *verdict);

typedef struct {
    LdcReport *report;
    LdcOutput *output;
    Printer *print;
    bool notes;
} Check;

static void *check_open(LdcModel *model, const LdcViewOptions *options, LdcOutput *output,
                        GError **error)
{
    static const char *const names[] = {"text", "json", NULL};
    static Printer *const printers[] = {ldc_check_print_text, ldc_check_print_json};
    int format = ldc_view_choose_format(options->format, names, error);
    if (format < 0)
        return NULL;
    Check *check = g_new(Check, 1);
    *check = (Check){ldc_report_new(model), output, printers[format], options->notes};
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

static GPtrArray *describe_caveats(const LdcReport *report, const LdcTotals *totals)
{
    GPtrArray *caveats = ldc_view_describe_gaps(totals);
    if (totals->has_losses || totals->joined)
        add_caveat(caveats, "rules that need the missing history stayed silent");
    for (guint i = 0; i < report->unanalyzed->len; i++) {
        const LdcUnanalyzed *entry = &g_array_index(report->unanalyzed, LdcUnanalyzed, i);
        add_caveat(caveats, "%" PRIu64 " %s not analyzed, the first of kernel '%s': %s",
                   entry->launches, launches_were(entry->launches),
                   entry->first_kernel ? entry->first_kernel : "?", entry->reason);
    }
    if (report->undecided_launches)
        add_caveat(caveats,
                   "%" PRIu64 " %s checked only in part: the kernel's accesses depend on "
                   "data, or were too hard to follow",
                   report->undecided_launches, launches_were(report->undecided_launches));
    if (totals->extension_calls)
        add_caveat(caveats,
                   "%" PRIu64 " extension call%s could not be followed, so nothing is "
                   "known across them of order or contents",
                   totals->extension_calls, ldc_plural(totals->extension_calls));
    if (totals->is_coarse || report->uncompared)
        add_caveat(caveats,
                   "too many commands were unfinished at once to compare them all for races");
    return caveats;
}

static uint64_t check_finish(void *data, const LdcTotals *totals)
{
    Check *check = data;
    g_autoptr(GPtrArray) caveats = describe_caveats(check->report, totals);
    check->print(check->output, &(LdcVerdict){check->report, totals, caveats, check->notes});
    return ldc_report_failures(check->report);
}

static void check_free(void *data)
{
    Check *check = data;
    ldc_report_free(check->report);
    g_free(check);
}

const LdcViewClass ldc_check_view = {check_open, check_finish, check_free};
