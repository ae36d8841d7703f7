// Picks threads, addresses and source lines out of compute-sanitizer's reports.
//
// It relies on the words of that log. Known to hold for compute-sanitizer 2025.3.
#include "cli/replay/cuda/sanitizer_log.h"

#include <string.h>

#define PREFIX "========= "

// What follows the first `mark`, or "".
static const char *past(const char *text, const char *mark)
{
    const char *found = strstr(text, mark);
    return found ? found + strlen(mark) : "";
}

// "_Z4racePf+0x130 in sum.cu:7 [4 hazards]"; with no line, it ends after the offset.
static void read_place(LdcSanitizerPlace *place, const char *text)
{
    const char *file = past(text, " in "), *colon = strrchr(file, ':');
    place->offset = g_ascii_strtoull(past(text, "+0x"), NULL, 16);
    place->line = colon ? (unsigned)g_ascii_strtoull(colon + 1, NULL, 10) : 0;
    g_strlcpy(place->file, file,
              MIN(place->line ? (size_t)(colon - file) + 1 : 1, sizeof place->file));
}

// "Write access at …".
static void read_access(LdcSanitizerPlace *place, const char *text)
{
    place->writes = !g_str_has_prefix(text, "Read");
    read_place(place, text);
}

static void read_triple(uint64_t numbers[3], const char *text)
{
    char *rest = (char *)text;
    for (size_t i = 0; i < 3 && (rest = strpbrk(rest, "(,")); i++)
        numbers[i] = g_ascii_strtoull(rest + 1, &rest, 10);
}

static LdcSanitizerReport read_heading(const char *text)
{
    LdcSanitizerReport report = {.count = 1};
    g_strlcpy(report.heading, text, sizeof report.heading);
    if (strstr(text, "Race reported between ")) {
        read_access(&report.places[0], past(text, " between "));
    } else if (g_str_has_prefix(text, "Invalid __")) {
        const char *space = past(text, "__");
        g_strlcpy(report.space, space, MIN(strcspn(space, "_") + 1, sizeof report.space));
        report.places[0].writes = !strstr(text, " read ");
    } else if (g_str_has_prefix(text, "Barrier error") && strstr(text, "Divergent")) {
        report.kind = LDC_SANITIZER_DIVERGENCE;
    } else if (strstr(text, " SUMMARY: ")) {
        report.kind = strstr(text, "not printed") ? LDC_SANITIZER_LIMIT : LDC_SANITIZER_SUMMARY;
    }
    return report;
}

static void add_conflicting_access(GArray *reports, const char *text)
{
    LdcSanitizerReport pair = g_array_index(reports, LdcSanitizerReport, reports->len - 1);
    // The first pair of accesses replaces the report that the heading began.
    if (pair.kind != LDC_SANITIZER_RACE)
        g_array_set_size(reports, reports->len - 1);
    const char *bracket = strrchr(text, '[');
    pair.kind = LDC_SANITIZER_RACE;
    pair.count = MAX(bracket ? g_ascii_strtoull(bracket + 1, NULL, 10) : 0, 1);
    read_access(&pair.places[1], text);
    g_array_append_val(reports, pair);
}

static void read_detail(GArray *reports, const char *text)
{
    LdcSanitizerReport *report = &g_array_index(reports, LdcSanitizerReport, reports->len - 1);
    if (g_str_has_prefix(text, "and ") && strstr(text, " access at ")) {
        add_conflicting_access(reports, past(text, "and "));
    } else if (g_str_has_prefix(text, "at ")) {
        read_place(&report->places[0], text);
    } else if (g_str_has_prefix(text, "Device Frame:") && report->kind != LDC_SANITIZER_RACE) {
        read_place(&report->places[1], text);
    } else if (g_str_has_prefix(text, "by thread ")) {
        read_triple(report->thread, text);
        read_triple(report->block, past(text, " in block "));
    } else if (g_str_has_prefix(text, "Access ") || g_str_has_prefix(text, "Address ")) {
        g_strlcpy(report->detail, text, sizeof report->detail);
        report->address = g_ascii_strtoull(past(text, " 0x"), NULL, 16);
        if (*report->space && strstr(text, "out of bounds"))
            report->kind = LDC_SANITIZER_OVERRUN;
    }
}

GArray *ldc_sanitizer_parse(FILE *log)
{
    GArray *reports = g_array_new(false, false, sizeof(LdcSanitizerReport));
    g_autofree char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, log) >= 0) {
        if (!g_str_has_prefix(g_strchomp(line), PREFIX))
            continue;
        char *text = line + strlen(PREFIX);
        if (*text == ' ' && reports->len) {
            read_detail(reports, g_strchug(text));
        } else if (*text != ' ' && !g_str_equal(text, "COMPUTE-SANITIZER")) {
            LdcSanitizerReport report = read_heading(text);
            g_array_append_val(reports, report);
        }
    }
    return reports;
}
