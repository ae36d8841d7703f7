// Findings as lines for a file of suppressions.
#include "analyzer/views/check/check.h"
#include "analyzer/views/check/suppressions.h"

void ldc_check_print_suppressions(LdcOutput *output, const LdcVerdict *verdict)
{
    g_autoptr(GHashTable) printed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < verdict->findings->len; i++) {
        const LdcFinding *finding = verdict->findings->pdata[i];
        if (finding->severity == LDC_NOTE && !verdict->notes)
            continue;
        LdcSubject subject = ldc_subject_of(finding);
        char *line = ldc_subject_to_suppression(&subject);
        if (!g_hash_table_add(printed, line))
            continue;
        ldc_output_format(output, "# %s: %s", ldc_location_label(finding->location),
                          finding->message);
        ldc_output_end_line(output);
        ldc_output_text(output, line);
        ldc_output_end_line(output);
    }
}
