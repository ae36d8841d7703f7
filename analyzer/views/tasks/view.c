// The `tasks` view: work, span and critical path. docs/tasks.md describes the JSON.
#include "analyzer/views/view.h"

#include "analyzer/model/text.h"
#include "analyzer/views/graphs/command_graph.h"
#include "analyzer/views/stats/tally.h"
#include "analyzer/views/tasks/graph.h"
#include "analyzer/views/tasks/print.h"

#include <inttypes.h>

typedef struct {
    LdcOutput *output;
    bool is_json;
    LdcCommandGraph *commands;
    LdcTaskGraph *tasks;
} View;

// The nodes of the critical path that have one name and source line.
typedef struct {
    const LdcWorkNode *first;
    uint64_t count, time;
} Step;

static void *tasks_open(LdcModel *model, const LdcViewOptions *options, LdcOutput *output,
                        GError **error)
{
    int format =
        ldc_view_choose_format(options->format, (const char *const[]){"text", "json", NULL}, error);
    if (format < 0)
        return NULL;
    View *view = g_new(View, 1);
    *view = (View){output, format == 1, ldc_command_graph_new(model), NULL};
    view->tasks = ldc_task_graph_new(model, &view->commands->graph);
    return view;
}

static void add_number(json_object *object, const char *name, uint64_t number)
{
    ldc_json_add(object, name, json_object_new_uint64(number));
}

static json_object *ratio(double above, double below)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return below > 0 ? json_object_new_double_s(
                           above / below, g_ascii_formatd(text, sizeof text, "%.3f", above / below))
                     : NULL;
}

static json_object *add_row(json_object *array, const char *name, const LdcLocation *location)
{
    json_object *row = json_object_new_object();
    ldc_json_add(row, "name", ldc_json_string(name));
    ldc_json_add(row, "site", ldc_json_string(ldc_location_label(location)));
    ldc_json_add(row, "host", ldc_location_to_json(location));
    json_object_array_add(array, row);
    return row;
}

static guint hash_step(const void *data)
{
    const LdcWorkNode *node = data;
    return g_str_hash(node->name) ^ g_direct_hash(ldc_location_label(node->location));
}

static gboolean is_same_step(const void *left, const void *right)
{
    const LdcWorkNode *a = left, *b = right;
    return ldc_location_label(a->location) == ldc_location_label(b->location) &&
           g_str_equal(a->name, b->name);
}

static int compare_steps(const void *left, const void *right)
{
    const Step *a = *(Step *const *)left, *b = *(Step *const *)right;
    return (a->time < b->time) - (a->time > b->time);
}

static bool is_work(const LdcWorkNode *node, bool of_tasks)
{
    return of_tasks ? node->kind == LDC_WORK_TASK || node->kind == LDC_WORK_IMPLICIT
                    : ldc_work_is_command(node);
}

// The longest first.
static GPtrArray *list_steps(const LdcWorkGraph *graph, bool of_tasks)
{
    g_autoptr(GArray) path = ldc_work_graph_critical_path(graph, of_tasks);
    g_autoptr(GHashTable) known = g_hash_table_new(hash_step, is_same_step);
    GPtrArray *steps = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < path->len; i++) {
        LdcWorkNode *node = ldc_work_graph_node(graph, g_array_index(path, guint, i));
        if (!is_work(node, of_tasks))
            continue;
        Step *step = g_hash_table_lookup(known, node);
        if (!step) {
            step = g_memdup2(&(Step){.first = node}, sizeof *step);
            g_hash_table_insert(known, node, step);
            g_ptr_array_add(steps, step);
        }
        step->count++;
        ldc_accumulate(&step->time, (uint64_t)MAX(node->duration, 0));
    }
    g_ptr_array_sort(steps, compare_steps);
    return steps;
}

static void add_measures(json_object *object, const LdcWorkGraph *graph, bool of_tasks)
{
    uint64_t work = 0, span = 0;
    bool has_times = false;
    for (guint i = 0; i < graph->nodes->len; i++) {
        const LdcWorkNode *node = ldc_work_graph_node(graph, i);
        if (is_work(node, of_tasks) && node->duration >= 0) {
            has_times = true;
            ldc_accumulate(&work, (uint64_t)node->duration);
        }
    }
    g_autoptr(GPtrArray) steps = list_steps(graph, of_tasks);
    json_object *path = json_object_new_array();
    for (guint i = 0; i < steps->len; i++) {
        const Step *step = steps->pdata[i];
        json_object *row = add_row(path, step->first->name, step->first->location);
        add_number(row, "count", step->count);
        ldc_json_add(row, "time_ns", ldc_json_number_if(has_times, step->time));
        ldc_accumulate(&span, step->time);
    }
    ldc_json_add(object, "work_ns", ldc_json_number_if(has_times, work));
    ldc_json_add(object, "span_ns", ldc_json_number_if(has_times, span));
    ldc_json_add(object, "parallelism", ratio((double)work, (double)span));
    ldc_json_add(object, "critical_path", path);
}

static int compare_constructs(const void *left, const void *right)
{
    const LdcConstruct *a = *(LdcConstruct *const *)left, *b = *(LdcConstruct *const *)right;
    return (a->times.total < b->times.total) - (a->times.total > b->times.total);
}

static void add_loop(json_object *loops, const LdcConstruct *loop)
{
    json_object *row = add_row(loops, loop->name, loop->location);
    ldc_json_add(row, "schedule", ldc_json_string(loop->schedule));
    add_number(row, "runs", loop->runs);
    add_number(row, "iterations", loop->iterations);
    add_number(row, "chunks", loop->times.count);
    add_number(row, "threads", loop->threads);
    add_number(row, "slowest_thread_ns", loop->slowest_thread);
    add_number(row, "mean_thread_ns", (uint64_t)MIN(loop->mean_thread, 0x1p62));
    ldc_json_add(row, "imbalance", ratio((double)loop->slowest_thread, loop->mean_thread));
}

static void add_constructs(json_object *report, GPtrArray *all)
{
    json_object *constructs = json_object_new_array(), *loops = json_object_new_array();
    g_ptr_array_sort(all, compare_constructs);
    for (guint i = 0; i < all->len; i++) {
        const LdcConstruct *construct = all->pdata[i];
        const LdcDistribution *times = &construct->times;
        if (!times->count)
            continue;
        json_object *row = add_row(constructs, construct->name, construct->location);
        add_number(row, "count", times->count);
        add_number(row, "total_ns", times->total);
        add_number(row, "min_ns", times->minimum);
        add_number(row, "median_ns", ldc_distribution_percentile(times, 50));
        add_number(row, "mean_ns", times->total / times->count);
        add_number(row, "max_ns", times->maximum);
        if (construct->schedule)
            add_loop(loops, construct);
    }
    ldc_json_add(report, "constructs", constructs);
    ldc_json_add(report, "loops", loops);
}

static json_object *describe_commands(const LdcCommandGraph *commands, GPtrArray *caveats)
{
    uint64_t count = 0, untimed = 0;
    for (guint i = 0; i < commands->graph.nodes->len; i++) {
        const LdcWorkNode *node = ldc_work_graph_node(&commands->graph, i);
        count += ldc_work_is_command(node);
        untimed += ldc_work_is_command(node) && node->duration < 0;
    }
    if (!count)
        return NULL;
    if (untimed == count)
        g_ptr_array_add(caveats,
                        g_strdup("the commands' times are unknown, so their critical path "
                                 "is the longest chain; record with --timing to get them"));
    else if (untimed)
        g_ptr_array_add(caveats, g_strdup_printf("the times of %" PRIu64 " command%s are unknown, "
                                                 "so work and span may be too small",
                                                 untimed, ldc_plural(untimed)));
    if (commands->has_unknown_order)
        g_ptr_array_add(caveats,
                        g_strdup("a part of the order is unknown, so the span may be too small"));
    json_object *object = json_object_new_object();
    add_number(object, "count", count);
    add_measures(object, &commands->graph, false);
    return object;
}

static uint64_t tasks_finish(void *data, const LdcTotals *totals)
{
    View *view = data;
    const LdcTaskGraph *tasks = view->tasks;
    g_autoptr(GPtrArray) caveats = ldc_view_describe_gaps(totals);
    ldc_task_graph_add_caveats(tasks, caveats);
    bool of_tasks = tasks->constructs->len > 0;
    json_object *report = json_object_new_object(), *lines = json_object_new_array();
    ldc_json_add(report, "complete", json_object_new_boolean(ldc_totals_is_complete(totals)));
    add_number(report, "lost_events", totals->lost_events);
    ldc_json_add(report, "over", ldc_json_string(of_tasks ? "tasks" : "commands"));
    add_number(report, "tasks", tasks->tasks);
    add_number(report, "unfinished_tasks", tasks->unfinished);
    add_number(report, "dependences", tasks->dependences);
    add_number(report, "regions", tasks->regions);
    ldc_json_add(report, "serial_ns", ldc_json_number_if(of_tasks, tasks->serial));
    add_measures(report, &view->commands->graph, of_tasks);
    add_constructs(report, tasks->constructs);
    ldc_json_add(report, "commands", describe_commands(view->commands, caveats));
    for (guint i = 0; i < caveats->len; i++)
        json_object_array_add(lines, ldc_json_string(caveats->pdata[i]));
    ldc_json_add(report, "caveats", lines);
    if (view->is_json) {
        ldc_output_json(view->output, report, true);
    } else {
        ldc_tasks_print(view->output, report);
        json_object_put(report);
    }
    return 0;
}

static void tasks_free(void *data)
{
    View *view = data;
    ldc_task_graph_free(view->tasks);
    ldc_command_graph_free(view->commands);
    g_free(view);
}

const LdcViewClass ldc_tasks_view = {tasks_open, tasks_finish, tasks_free};
