// The statistics as tables for a terminal.
#include "analyzer/model/text.h"
#include "analyzer/values/escape.h"
#include "analyzer/views/stats/print.h"

#include <inttypes.h>

// A longer name stands on a line of its own.
enum { MIN_NAME_WIDTH = 18, MAX_NAME_WIDTH = 36, CELL_WIDTH = 10 };
enum { MAX_SITES = 10 };

typedef enum { COUNT, TIME, SIZE, RATE } Unit;

typedef struct {
    const char *title, *field;
    Unit unit;
} Column;

#define SPREAD                                                                       \
    {"total", "total_ns", TIME}, {"mean", "mean_ns", TIME}, {"min", "min_ns", TIME}, \
        {"median", "median_ns", TIME}, {"p99", "p99_ns", TIME},                      \
    {                                                                                \
        "max", "max_ns", TIME                                                        \
    }

static const Column kernel_columns[] = {{"launches", "count", COUNT}, SPREAD, {0}};
static const Column call_columns[] = {{"count", "count", COUNT}, SPREAD, {0}};
static const Column transfer_columns[] = {{"count", "count", COUNT},
                                          {"bytes", "bytes", SIZE},
                                          {"total", "total_ns", TIME},
                                          {"rate", "bytes_per_second", RATE},
                                          {0}};
static const Column site_columns[] = {{"count", "count", COUNT},
                                      {"bytes", "bytes", SIZE},
                                      {"on host", "host_ns", TIME},
                                      {"on device", "commands_ns", TIME},
                                      {0}};
static const Column rank_columns[] = {
    {"launches", "launches", COUNT},       {"moved", "bytes", SIZE},
    {"memory", "peak_memory_bytes", SIZE}, {"busy", "device_busy_ns", TIME},
    {"idle", "device_idle_ns", TIME},      {"waiting", "waits", TIME},
    {"building", "builds", TIME},          {0}};

// Three digits and a unit, or "-" for null.
static char *format(json_object *number, Unit unit)
{
    static const struct {
        double step;
        const char *names[5];
    } scales[] = {[TIME] = {1000, {"ns", "us", "ms", "s"}},
                  [SIZE] = {1024, {"B", "KiB", "MiB", "GiB", "TiB"}},
                  [RATE] = {1000, {"B/s", "kB/s", "MB/s", "GB/s", "TB/s"}}};
    if (!number || unit == COUNT)
        return g_strdup(number ? json_object_get_string(number) : "-");
    const char *const *names = scales[unit].names;
    double value = json_object_get_double(number);
    size_t scale = 0;
    for (; value >= scales[unit].step - 0.5 && scale + 1 < G_N_ELEMENTS(scales->names) &&
           names[scale + 1];
         scale++)
        value /= scales[unit].step;
    int decimals = scale == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    return g_strdup_printf("%.*f %s", decimals, value, names[scale]);
}

static uint64_t number_of(json_object *object, const char *name)
{
    return json_object_get_uint64(ldc_stats_field(object, name));
}

static int width_of(const char *text)
{
    g_autoptr(GString) escaped = g_string_new(NULL);
    ldc_append_escaped(escaped, text);
    return (int)MIN(g_utf8_strlen(escaped->str, -1), MAX_NAME_WIDTH + 1);
}

static bool is_shown(const Column *column, bool is_timed)
{
    return is_timed || column->unit == COUNT || column->unit == SIZE;
}

static void print_row(LdcOutput *output, json_object *row, const Column *columns, int width,
                      bool is_timed)
{
    int used = width_of(ldc_stats_text(row, "name"));
    ldc_output_text(output, ldc_stats_text(row, "name"));
    if (used > width) {
        ldc_output_end_line(output);
        used = 0;
    }
    ldc_output_format(output, "%*s", width - used, "");
    for (const Column *column = columns; column->title; column++) {
        g_autofree char *cell = format(ldc_stats_field(row, column->field), column->unit);
        if (is_shown(column, is_timed))
            ldc_output_format(output, " %*s", CELL_WIDTH - (column->unit == TIME), cell);
    }
    if (ldc_stats_text(row, "function"))
        ldc_output_format(output, "  %s", ldc_stats_text(row, "function"));
    uint64_t timed = number_of(row, "timed"), failed = number_of(row, "failed");
    if (timed && timed < number_of(row, "count"))
        ldc_output_format(output, "  (%" PRIu64 " timed)", timed);
    if (failed)
        ldc_output_format(output, "  (%" PRIu64 " failed)", failed);
    ldc_output_end_line(output);
}

static void print_table(LdcOutput *output, const char *title, json_object *rows,
                        const Column *columns, int width, bool is_timed)
{
    if (!ldc_stats_item(rows, 0))
        return;
    g_autoptr(GString) head = g_string_new(NULL);
    g_string_printf(head, "%-*s", width, title);
    for (const Column *column = columns; column->title; column++) {
        if (is_shown(column, is_timed))
            g_string_append_printf(head, " %*s", CELL_WIDTH - (column->unit == TIME),
                                   column->title);
    }
    ldc_output_styled(output, LDC_STYLE_BOLD, head->str);
    ldc_output_end_line(output);
    json_object *row;
    for (size_t i = 0; (row = ldc_stats_item(rows, i)); i++)
        print_row(output, row, columns, width, is_timed);
    ldc_output_end_line(output);
}

static int widen_for(int width, json_object *rows)
{
    json_object *row;
    for (size_t i = 0; (row = ldc_stats_item(rows, i)); i++) {
        int own = width_of(ldc_stats_text(row, "name"));
        width = own <= MAX_NAME_WIDTH ? MAX(width, own) : width;
    }
    return width;
}

static json_object *sum_of(json_object *rows, const char *field)
{
    uint64_t sum = 0;
    json_object *row;
    for (size_t i = 0; (row = ldc_stats_item(rows, i)); i++)
        sum += number_of(row, field);
    return json_object_new_uint64(sum);
}

static json_object *summarize_rank(json_object *rank)
{
    static const char *const figures[] = {"peak_memory_bytes", "device_busy_ns", "device_idle_ns"};
    static const char *const groups[] = {"waits", "builds"};
    json_object *row = json_object_new_object();
    ldc_json_add(row, "name", ldc_json_string(ldc_stats_text(rank, "rank")));
    ldc_json_add(row, "launches", sum_of(json_object_object_get(rank, "kernels"), "count"));
    ldc_json_add(row, "bytes", sum_of(json_object_object_get(rank, "transfers"), "bytes"));
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        ldc_json_add(row, figures[i], json_object_get(json_object_object_get(rank, figures[i])));
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++) {
        json_object *group = json_object_object_get(rank, groups[i]);
        ldc_json_add(row, groups[i], json_object_get(ldc_stats_field(group, "total_ns")));
    }
    return row;
}

static void print_ranks(LdcOutput *output, json_object *ranks, int width, bool is_timed)
{
    json_object *rows = json_object_new_array(), *rank;
    for (size_t i = 0; (rank = ldc_stats_item(ranks, i)); i++)
        json_object_array_add(rows, summarize_rank(rank));
    print_table(output, "Rank", rows, rank_columns, width, is_timed);
    json_object_put(rows);
}

// A site's line leads its row, and its function ends it.
static json_object *list_largest_sites(json_object *sites)
{
    static const char *const kept[] = {"count", "timed",   "failed",
                                       "bytes", "host_ns", "commands_ns"};
    json_object *rows = json_object_new_array(), *site;
    for (size_t i = 0; i < MAX_SITES && (site = ldc_stats_item(sites, i)); i++) {
        json_object *row = json_object_new_object();
        ldc_json_add(row, "name", ldc_json_string(ldc_stats_text(site, "location")));
        ldc_json_add(row, "function", ldc_json_string(ldc_stats_text(site, "name")));
        for (size_t j = 0; j < G_N_ELEMENTS(kept); j++)
            ldc_json_add(row, kept[j], json_object_get(json_object_object_get(site, kept[j])));
        json_object_array_add(rows, row);
    }
    return rows;
}

static void print_sites(LdcOutput *output, json_object *sites, int width, bool is_timed)
{
    size_t count = json_object_array_length(sites);
    g_autofree char *title =
        count > MAX_SITES ? g_strdup_printf("Site, %d of %zu", MAX_SITES, count) : g_strdup("Site");
    json_object *rows = list_largest_sites(sites);
    print_table(output, title, rows, site_columns, widen_for(width, rows), is_timed);
    json_object_put(rows);
}

static void print_group(LdcOutput *output, const char *title, json_object *group)
{
    uint64_t count = number_of(group, "count");
    json_object *total = ldc_stats_field(group, "total_ns");
    g_autofree char *time = format(total, TIME);
    ldc_output_format(output, "%-20s%s%s%" PRIu64 " call%s", title, total ? time : "",
                      total ? " in " : "", count, ldc_plural(count));
    ldc_output_end_line(output);
}

static void print_summary(LdcOutput *output, json_object *stats)
{
    bool has_several = number_of(stats, "processes") > 1;
    json_object *busy = json_object_object_get(stats, "device_busy_ns"),
                *idle = json_object_object_get(stats, "device_idle_ns");
    if (busy) {
        g_autofree char *busy_text = format(busy, TIME), *idle_text = format(idle, TIME);
        double span = json_object_get_double(busy) + json_object_get_double(idle);
        ldc_output_format(output, "%-20s%s", "Device busy", busy_text);
        ldc_output_end_line(output);
        ldc_output_format(output, "%-20s%s, %.0f%% of the time from %s first command to %s last",
                          "Device idle", idle_text,
                          100 * json_object_get_double(idle) / MAX(span, 1),
                          has_several ? "each process's" : "the", has_several ? "its" : "the");
        ldc_output_end_line(output);
    }
    print_group(output, "Host waiting", json_object_object_get(stats, "waits"));
    print_group(output, "Building", json_object_object_get(stats, "builds"));
    g_autofree char *peak = format(json_object_object_get(stats, "peak_memory_bytes"), SIZE);
    ldc_output_format(output, "%-20s%s%s", "Peak device memory", peak,
                      has_several ? " in one process" : "");
    ldc_output_end_line(output);
}

static void print_waste(LdcOutput *output, json_object *waste)
{
    const char *location = ldc_stats_text(waste, "location"),
               *earlier = ldc_stats_text(waste, "earlier");
    json_object *cost = json_object_object_get(waste, "cost_ns");
    g_autofree char *time = format(cost, TIME);
    ldc_output_styled(output, LDC_STYLE_BOLD, location);
    ldc_output_format(output, ": %s%s%s%s [%s]", cost ? "up to " : "", cost ? time : "",
                      cost ? ": " : "", ldc_stats_text(waste, "message"),
                      ldc_stats_text(waste, "kind"));
    ldc_output_end_line(output);
    if (earlier && !g_str_equal(earlier, location)) {
        ldc_output_format(output, "  %s: %s", earlier, ldc_stats_text(waste, "earlier_message"));
        ldc_output_end_line(output);
    }
    ldc_output_format(output, "  fix: %s", ldc_stats_text(waste, "fix"));
    ldc_output_end_line(output);
}

static void print_wastes(LdcOutput *output, json_object *stats, bool is_timed)
{
    json_object *wastes = json_object_object_get(stats, "wastes"), *waste;
    ldc_output_end_line(output);
    ldc_output_styled(output, LDC_STYLE_BOLD,
                      !ldc_stats_item(wastes, 0) ? "No waste was found"
                      : is_timed                 ? "Largest wastes"
                                                 : "Largest wastes, by their typical cost");
    ldc_output_end_line(output);
    for (size_t i = 0; (waste = ldc_stats_item(wastes, i)); i++)
        print_waste(output, waste);
    if (number_of(stats, "more_wastes")) {
        ldc_output_format(output, "and %" PRIu64 " smaller", number_of(stats, "more_wastes"));
        ldc_output_end_line(output);
    }
}

void ldc_stats_print_text(LdcOutput *output, json_object *stats)
{
    bool is_timed = json_object_get_boolean(json_object_object_get(stats, "timing"));
    static const char *const launches[][3] = {{"ranges", "Range", "Range, on device"},
                                              {"operators", "Operator", "Operator, on device"},
                                              {"kernels", "Kernel", "Kernel, on device"}};
    json_object *calls = json_object_object_get(stats, "calls"),
                *caveats = json_object_object_get(stats, "caveats"), *caveat;
    bool has_calls = ldc_stats_item(calls, 0) != NULL;
    int width = widen_for(MIN_NAME_WIDTH, calls);
    for (size_t i = 0; i < G_N_ELEMENTS(launches); i++)
        width = widen_for(width, json_object_object_get(stats, launches[i][0]));
    for (size_t i = 0; i < G_N_ELEMENTS(launches); i++)
        print_table(output, launches[i][1 + is_timed],
                    json_object_object_get(stats, launches[i][0]), kernel_columns, width, is_timed);
    print_table(output, "Transfer", json_object_object_get(stats, "transfers"), transfer_columns,
                width, is_timed);
    print_table(output, is_timed ? "Call, on host" : "Call", calls, call_columns, width, is_timed);
    print_sites(output, json_object_object_get(stats, "sites"), width, is_timed);
    print_ranks(output, json_object_object_get(stats, "ranks"), width, is_timed);
    if (has_calls)
        print_summary(output, stats);
    if (has_calls && ldc_stats_item(caveats, 0))
        ldc_output_end_line(output);
    for (size_t i = 0; (caveat = ldc_stats_item(caveats, i)); i++) {
        ldc_output_format(output, "ldchecker: %s", json_object_get_string(caveat));
        ldc_output_end_line(output);
    }
    if (has_calls)
        print_wastes(output, stats, is_timed);
}
