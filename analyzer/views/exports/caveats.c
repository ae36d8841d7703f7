// One-line forms of the notes that `check` prints about an incomplete trace.
#include "analyzer/views/exports/caveats.h"

#include "analyzer/model/text.h"
#include "analyzer/values/escape.h"

#include <inttypes.h>

GPtrArray *ldc_export_findings(const LdcReport *report, const LdcSuppressions *suppressions,
                               GPtrArray *caveats)
{
    GPtrArray *kept = g_ptr_array_new();
    for (guint i = 0; i < report->findings->len; i++) {
        LdcSubject subject = ldc_subject_of(report->findings->pdata[i]);
        if (!ldc_suppressions_match(suppressions, &subject))
            g_ptr_array_add(kept, report->findings->pdata[i]);
    }
    guint others = report->findings->len - kept->len;
    if (others)
        g_ptr_array_add(caveats,
                        g_strdup_printf("%u finding%s suppressed", others, ldc_plural(others)));
    return kept;
}

GPtrArray *ldc_export_caveats(const LdcReport *report, const LdcTotals *totals)
{
    GPtrArray *caveats = ldc_view_describe_gaps(totals);
    const LdcKernelCoverage *total = &report->coverage.total;
    uint64_t launches = total->unanalyzed + total->undecided;
    if (launches)
        g_ptr_array_add(caveats,
                        g_strdup_printf("%" PRIu64 " of %" PRIu64
                                        " launches were not fully checked, so findings may be "
                                        "missing; `ldchecker check` says why",
                                        launches, total->launches));
    if (report->uncompared || totals->is_coarse || totals->extension_calls)
        g_ptr_array_add(caveats, g_strdup("not all commands were compared for races; "
                                          "`ldchecker check` says why"));
    return caveats;
}

void ldc_say_caveats(const GPtrArray *caveats)
{
    for (guint i = 0; i < caveats->len; i++) {
        g_autoptr(GString) line = g_string_new("ldchecker: ");
        ldc_append_escaped(line, caveats->pdata[i]);
        fprintf(stderr, "%s\n", line->str);
    }
}
