// Cuts the page of rules at its headings.
#include "analyzer/views/check/manual.h"

#include <string.h>

static const unsigned char page[] = {
#include "docs/rules.md.h"
    0};

char *ldc_manual_text(const LdcRule *rule, LdcManualPart part)
{
    static const char *const ends[] = {[LDC_MANUAL_SUMMARY] = "\n\n",
                                       [LDC_MANUAL_PROSE] = "\nFaulty:\n",
                                       [LDC_MANUAL_WHOLE] = "\n## "};
    g_autofree char *heading = g_strconcat("\n## ", rule->name, "\n\n", NULL);
    const char *start = strstr((const char *)page, heading);
    if (!start)
        return g_strdup("");
    start += strlen(heading);
    const char *end = strstr(start, ends[part]);
    char *text = g_strchomp(end ? g_strndup(start, (size_t)(end - start)) : g_strdup(start));
    return part == LDC_MANUAL_SUMMARY ? g_strdelimit(text, "\n", ' ') : text;
}
