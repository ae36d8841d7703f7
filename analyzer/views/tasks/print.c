// Work, span, critical path, constructs and loops as tables for a terminal.
#include "analyzer/views/tasks/print.h"

enum { MAX_ROWS = 30, CELL_WIDTH = 10 };

// A field whose name ends in _ns is a time.
typedef struct {
    const char *title, *field;
} Column;

static const Column path_columns[] = {{"time", "time_ns"}, {"pieces", "count"}, {0}};
static const Column construct_columns[] = {{"count", "count"},
                                           {"total", "total_ns"},
                                           {"mean", "mean_ns"},
                                           {"min", "min_ns"},
                                           {"median", "median_ns"},
                                           {"max", "max_ns"},
                                           {0}};
static const Column loop_columns[] = {{"schedule", "schedule"},
                                      {"runs", "runs"},
                                      {"iterations", "iterations"},
                                      {"chunks", "chunks"},
                                      {"threads", "threads"},
                                      {"imbalance", "imbalance"},
                                      {0}};

static json_object *member(json_object *object, const char *name)
{
    return json_object_object_get(object, name);
}

static char *format(json_object *object, const char *field)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    json_object *value = member(object, field);
    if (!value)
        return g_strdup("unknown");
    double number = json_object_get_double(value);
    if (json_object_is_type(value, json_type_double))
        return g_strdup_printf("%.2f", number);
    if (!g_str_has_suffix(field, "_ns"))
        return g_strdup(json_object_get_string(value));
    size_t unit = 0;
    for (; number >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
        number /= 1000;
    int decimals = unit ? (number < 99.95) + (number < 9.995) : 0;
    return g_strdup_printf("%.*f %s", decimals, number, units[unit]);
}

// The name stands last, as it may have any length.
static void print_table(LdcOutput *output, const char *title, json_object *rows,
                        const Column *columns)
{
    size_t count = json_object_array_length(rows);
    if (!count)
        return;
    ldc_output_end_line(output);
    ldc_output_styled(output, LDC_STYLE_BOLD, title);
    ldc_output_end_line(output);
    for (const Column *column = columns; column->title; column++)
        ldc_output_format(output, " %*s", CELL_WIDTH, column->title);
    ldc_output_end_line(output);
    for (size_t i = 0; i < MIN(count, MAX_ROWS); i++) {
        json_object *row = json_object_array_get_idx(rows, i);
        for (const Column *column = columns; column->title; column++) {
            g_autofree char *cell = format(row, column->field);
            ldc_output_format(output, " %*s", CELL_WIDTH, cell);
        }
        ldc_output_format(output, "  %s: %s", json_object_get_string(member(row, "site")),
                          json_object_get_string(member(row, "name")));
        ldc_output_end_line(output);
    }
    if (count > MAX_ROWS) {
        ldc_output_format(output, "  and %zu more; --format json has all", count - MAX_ROWS);
        ldc_output_end_line(output);
    }
}

static void print_figure(LdcOutput *output, const char *title, json_object *object,
                         const char *field)
{
    g_autofree char *text = format(object, field);
    ldc_output_format(output, "%-18s%s", title, text);
    ldc_output_end_line(output);
}

static void print_measures(LdcOutput *output, json_object *object)
{
    print_figure(output, "Work", object, "work_ns");
    print_figure(output, "Span", object, "span_ns");
    print_figure(output, "Parallelism", object, "parallelism");
    print_table(output, "Critical path", member(object, "critical_path"), path_columns);
}

void ldc_tasks_print(LdcOutput *output, json_object *report)
{
    bool has_tasks = g_str_equal(json_object_get_string(member(report, "over")), "tasks");
    json_object *commands = member(report, "commands"), *caveats = member(report, "caveats");
    if (has_tasks) {
        print_figure(output, "Tasks", report, "tasks");
        print_figure(output, "Dependences", report, "dependences");
        print_figure(output, "Parallel regions", report, "regions");
        print_figure(output, "Outside them", report, "serial_ns");
        print_measures(output, report);
        print_table(output, "Constructs", member(report, "constructs"), construct_columns);
        print_table(output, "Loops", member(report, "loops"), loop_columns);
    }
    if (has_tasks && commands)
        ldc_output_end_line(output);
    if (commands) {
        print_figure(output, "Commands", commands, "count");
        print_measures(output, commands);
    } else if (!has_tasks) {
        ldc_output_text(output, "The trace holds no task, parallel region or command");
        ldc_output_end_line(output);
    }
    for (size_t i = 0; i < json_object_array_length(caveats); i++) {
        if (i == 0)
            ldc_output_end_line(output);
        ldc_output_format(output, "ldchecker: %s",
                          json_object_get_string(json_object_array_get_idx(caveats, i)));
        ldc_output_end_line(output);
    }
}
