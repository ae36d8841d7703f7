// Picks work-items and source lines out of Oclgrind's reports.
#include "cli/replay/opencl/oclgrind_log.h"

#include <string.h>

// What follows `prefix`, or NULL.
static const char *after(const char *line, const char *prefix)
{
    return g_str_has_prefix(line, prefix) ? line + strlen(prefix) : NULL;
}

static void read_item(LdcOclgrindSide *side, const char *line)
{
    const char *text = strstr(line, "Global(");
    side->has_item = text;
    for (size_t i = 0; i < 3 && text && (text = strpbrk(text, "(,")); i++)
        side->item[i] = g_ascii_strtoull(++text, NULL, 10);
}

static void read_line(LdcOclgrindReport *report, LdcOclgrindSide **side, const char *line)
{
    const char *rest;
    if (after(line, "Second entity:") || after(line, "Previous work-items"))
        *side = &report->sides[1];
    LdcOclgrindSide *current = *side;
    if (*line == ' ') {
        // An instruction comes before its place; what comes after is a line of source.
        if (!*current->file) {
            current->is_store = after(line, "  store ");
            current->is_load = strstr(line, " = load ");
        }
    } else if ((rest = after(line, "At line "))) {
        const char *file = strstr(rest, " of ");
        current->line = (unsigned)g_ascii_strtoull(rest, NULL, 10);
        g_strlcpy(current->file, file ? file + strlen(" of ") : "?", sizeof current->file);
        g_strdelimit(current->file, ":", '\0');
    } else if ((rest = after(line, "Work-group: "))) {
        g_strlcpy(report->group, rest, sizeof report->group);
    } else if ((rest = after(line, "Only "))) {
        const char *end = strstr(rest, " work-items");
        g_strlcpy(report->arrivals, rest,
                  MIN(end ? (size_t)(end - rest) + 1 : 1, sizeof report->arrivals));
    } else if (strstr(line, "Global(")) {
        read_item(current, line);
    }
}

bool ldc_oclgrind_next(FILE *log, LdcOclgrindReport *report)
{
    *report = (LdcOclgrindReport){0};
    LdcOclgrindSide *side = &report->sides[0];
    g_autofree char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, log) >= 0) {
        if (*line == '\n' && *report->heading)
            break;
        g_strchomp(line);
        if (!*report->heading) {
            g_strlcpy(report->heading, line, sizeof report->heading);
            continue;
        }
        const char *text = line + (*line == '\t');
        if (!*report->detail)
            g_strlcpy(report->detail, text, sizeof report->detail);
        read_line(report, &side, text);
    }
    return *report->heading;
}
