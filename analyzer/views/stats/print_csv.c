// The statistics as one table for a spreadsheet.
#include "analyzer/model/text.h"
#include "analyzer/values/escape.h"
#include "analyzer/views/stats/print.h"

#include <string.h>

static const char *const numbers[] = {
    "count",  "timed",  "total_ns", "mean_ns",          "min_ns", "median_ns",
    "p99_ns", "max_ns", "bytes",    "bytes_per_second", "failed"};

// Line ends and other control characters are escaped, so that a row is one line.
static void append_text(GString *line, const char *text)
{
    g_autoptr(GString) cell = g_string_new(NULL);
    ldc_append_escaped(cell, text ? text : "");
    char first = cell->str[strspn(cell->str, " ")];
    if (first && strchr("=+-@", first))
        g_string_prepend_c(cell, '\'');
    // Where the decimal mark is a comma, a spreadsheet splits at semicolons, even within quotes
    // that began before another separator.
    g_string_replace(cell, ";", "\\x3b", 0);
    bool needs_quotes = strpbrk(cell->str, "\", ") != NULL;
    g_string_replace(cell, "\"", "\"\"", 0);
    g_string_append_printf(line, needs_quotes ? "\"%s\"" : "%s", cell->str);
}

static void append_number(GString *line, json_object *number)
{
    g_string_append_printf(line, ",%s", number ? json_object_get_string(number) : "");
}

static void print_row(LdcOutput *output, const char *section, json_object *rank, json_object *row)
{
    GString *line = g_string_append(output->line, section);
    append_number(line, rank);
    append_text(g_string_append_c(line, ','), ldc_stats_text(row, "name"));
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        append_number(line, ldc_stats_field(row, numbers[i]));
    append_text(g_string_append_c(line, ','), ldc_stats_text(row, "location"));
    append_text(g_string_append_c(line, ','), ldc_stats_text(row, "message"));
    append_number(line, json_object_object_get(row, "commands_ns"));
    ldc_output_end_line(output);
}

// A row with one value.
static void print_figure(LdcOutput *output, const char *section, json_object *rank,
                         const char *name, const char *column, json_object *value)
{
    json_object *row = json_object_new_object();
    ldc_json_add(row, "name", ldc_json_string(name));
    ldc_json_add(row, column, json_object_get(value));
    print_row(output, section, rank, row);
    json_object_put(row);
}

static void print_tally(LdcOutput *output, json_object *tally)
{
    static const char *const tables[][2] = {{"kernel", "kernels"}, {"operator", "operators"},
                                            {"range", "ranges"},   {"transfer", "transfers"},
                                            {"call", "calls"},     {"site", "sites"}};
    static const char *const figures[][3] = {{"busy", "total_ns", "device_busy_ns"},
                                             {"idle", "total_ns", "device_idle_ns"},
                                             {"peak memory", "bytes", "peak_memory_bytes"}};
    json_object *rank = json_object_object_get(tally, "rank"), *row;
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        json_object *rows = json_object_object_get(tally, tables[i][1]);
        for (size_t j = 0; (row = ldc_stats_item(rows, j)); j++)
            print_row(output, tables[i][0], rank, row);
    }
    print_row(output, "host", rank, json_object_object_get(tally, "builds"));
    print_row(output, "host", rank, json_object_object_get(tally, "waits"));
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        print_figure(output, "device", rank, figures[i][0], figures[i][1],
                     json_object_object_get(tally, figures[i][2]));
}

static void print_waste(LdcOutput *output, json_object *waste)
{
    static const char *const columns[][2] = {{"name", "kind"},         {"count", "count"},
                                             {"total_ns", "cost_ns"},  {"bytes", "bytes"},
                                             {"location", "location"}, {"message", "message"}};
    json_object *row = json_object_new_object();
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        ldc_json_add(row, columns[i][0],
                     json_object_get(json_object_object_get(waste, columns[i][1])));
    print_row(output, "waste", NULL, row);
    json_object_put(row);
}

void ldc_stats_print_csv(LdcOutput *output, json_object *stats)
{
    ldc_output_text(output, "section,rank,name");
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        ldc_output_format(output, ",%s", numbers[i]);
    ldc_output_text(output, ",location,message,commands_ns");
    ldc_output_end_line(output);

    print_tally(output, stats);
    json_object *item;
    for (size_t i = 0; (item = ldc_stats_item(json_object_object_get(stats, "ranks"), i)); i++)
        print_tally(output, item);
    for (size_t i = 0; (item = ldc_stats_item(json_object_object_get(stats, "caveats"), i)); i++)
        print_figure(output, "caveat", NULL, NULL, "message", item);
    for (size_t i = 0; (item = ldc_stats_item(json_object_object_get(stats, "wastes"), i)); i++)
        print_waste(output, item);
}
