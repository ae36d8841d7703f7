// Findings as a compiler prints them, so that editors can jump to them.
#include "analyzer/model/text.h"
#include "analyzer/views/callers.h"
#include "analyzer/views/check/check.h"
#include "analyzer/views/check/ranks.h"

#include <inttypes.h>

enum { MAX_LOG_LINES = 30 };

static void print_log(LdcOutput *output, const char *log)
{
    g_auto(GStrv) lines = g_strsplit(log, "\n", MAX_LOG_LINES + 1);
    for (size_t i = 0; lines[i]; i++) {
        if (!*g_strchomp(lines[i]))
            continue;
        ldc_output_format(output, "  | %s",
                          i < MAX_LOG_LINES ? g_strdelimit(lines[i], "\t", ' ')
                                            : "... (--format json has the whole log)");
        ldc_output_end_line(output);
    }
}

static void print_head(LdcOutput *output, const LdcFinding *finding)
{
    static const LdcStyle styles[] = {[LDC_ERROR] = LDC_STYLE_RED,
                                      [LDC_WARNING] = LDC_STYLE_MAGENTA,
                                      [LDC_NOTE] = LDC_STYLE_CYAN};
    ldc_output_styled(output, LDC_STYLE_BOLD, ldc_location_label(finding->location));
    ldc_output_text(output, ": ");
    ldc_output_styled(output, styles[finding->severity], ldc_severity_name(finding->severity));
    ldc_output_format(output, ": %s [%s]", finding->message, finding->rule->name);
    ldc_output_end_line(output);
}

static void print_count(LdcOutput *output, const LdcFinding *finding)
{
    if (!finding->first && finding->count == 1)
        return;
    ldc_output_text(output, "  ");
    if (finding->first)
        ldc_output_format(output, finding->count > 1 ? "first at %s, " : "at %s", finding->first);
    if (finding->count > 1)
        ldc_output_format(output, "%" PRIu64 " times in all", finding->count);
    ldc_output_end_line(output);
}

static void print_scope(LdcOutput *output, LdcScope scope)
{
    const struct {
        const char *words;
        GQuark name;
    } parts[] = {{"in test", scope.test}, {"in range", scope.range}, {"after mark", scope.mark}};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (parts[i].name)
            ldc_output_format(output, "%s%s '%s'", output->line->len ? ", " : "  ", parts[i].words,
                              g_quark_to_string(parts[i].name));
    }
    if (output->line->len)
        ldc_output_end_line(output);
}

void ldc_check_print_finding(LdcOutput *output, const LdcFinding *finding)
{
    ldc_output_leave_programs_line(output, true);
    print_head(output, finding);
    if (finding->kernel_line) {
        g_autofree char *text = g_strdup(finding->kernel_text ? finding->kernel_text : "");
        ldc_output_format(output, "  %s, line %u%s%s",
                          finding->kernel_file ? finding->kernel_file : finding->kernel,
                          finding->kernel_line, *text ? ":   " : "", g_strdelimit(text, "\t", ' '));
        ldc_output_end_line(output);
    }
    ldc_print_callers(output, finding->location, "  ");
    for (guint i = 0; i < finding->remarks->len; i++) {
        const LdcRemark *remark = &g_array_index(finding->remarks, LdcRemark, i);
        ldc_output_format(output, "  %s: %s", ldc_location_label(remark->location), remark->text);
        ldc_output_end_line(output);
        ldc_print_callers(output, remark->location, "    ");
    }
    if (finding->log)
        print_log(output, finding->log);
    print_count(output, finding);
    print_scope(output, finding->scope);
    g_autofree char *ranks = ldc_ranks_text(finding);
    if (ranks) {
        ldc_output_format(output, "  on %s", ranks);
        ldc_output_end_line(output);
    }
    if (finding->fix) {
        ldc_output_format(output, "  fix: %s", finding->fix);
        ldc_output_end_line(output);
    }
}

// The line must not read as clean where little was checked.
static void print_extent(LdcOutput *output, const LdcVerdict *verdict)
{
    const LdcKernelCoverage *total = &verdict->report->coverage.total;
    const char *plural = total->launches == 1 ? "" : "es";
    if (total->unanalyzed || total->undecided) {
        ldc_output_format(output, "; %" PRIu64 " of %" PRIu64 " launch%s %s analyzed",
                          total->launches - total->unanalyzed, total->launches, plural,
                          total->launches == 1 ? "was" : "were");
        if (total->undecided)
            ldc_output_format(output, ", %" PRIu64 " only in part", total->undecided);
        ldc_output_text(output, verdict->coverage ? "" : " (see --coverage)");
    } else {
        ldc_output_format(output, " in %" PRIu64 " call%s and %" PRIu64 " launch%s",
                          verdict->totals->calls, ldc_plural(verdict->totals->calls),
                          total->launches, plural);
    }
    uint64_t paused = verdict->report->paused_calls;
    if (paused)
        ldc_output_format(output, "; checking was paused for %" PRIu64 " call%s", paused,
                          ldc_plural(paused));
    if (!ldc_totals_is_complete(verdict->totals))
        ldc_output_text(output, "; the trace is incomplete");
}

void ldc_check_print_summary(LdcOutput *output, const LdcVerdict *verdict)
{
    uint64_t counts[LDC_NOTE + 1] = {0};
    for (guint i = 0; i < verdict->findings->len; i++)
        counts[((const LdcFinding *)verdict->findings->pdata[i])->severity]++;
    ldc_output_format(output, "ldchecker: %" PRIu64 " error%s, %" PRIu64 " warning%s",
                      counts[LDC_ERROR], ldc_plural(counts[LDC_ERROR]), counts[LDC_WARNING],
                      ldc_plural(counts[LDC_WARNING]));
    if (counts[LDC_NOTE])
        ldc_output_format(output, ", %" PRIu64 " note%s%s", counts[LDC_NOTE],
                          ldc_plural(counts[LDC_NOTE]), verdict->notes ? "" : " (see --notes)");
    if (verdict->suppressed)
        ldc_output_format(output, ", %" PRIu64 " suppressed", verdict->suppressed);
    print_extent(output, verdict);
    ldc_output_end_line(output);
}

void ldc_check_print_text(LdcOutput *output, const LdcVerdict *verdict)
{
    const GPtrArray *findings = verdict->findings;
    for (guint i = 0; i < findings->len; i++) {
        const LdcFinding *finding = findings->pdata[i];
        if (finding->severity != LDC_NOTE || verdict->notes)
            ldc_check_print_finding(output, finding);
    }
    ldc_output_leave_programs_line(output, false);
    if (verdict->coverage)
        ldc_check_print_coverage(output, &verdict->report->coverage);
    if (verdict->totals->calls)
        ldc_check_print_summary(output, verdict);
    for (guint i = 0; i < verdict->caveats->len; i++) {
        ldc_output_format(output, "ldchecker: %s", (const char *)verdict->caveats->pdata[i]);
        ldc_output_end_line(output);
    }
}
