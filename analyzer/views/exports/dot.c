// The DOT view: commands and tasks, the order between them, the critical path, and races.
#include "analyzer/views/exports/caveats.h"
#include "analyzer/views/exports/dot_drawing.h"
#include "analyzer/views/graphs/command_graph.h"
#include "analyzer/views/tasks/graph.h"
#include "analyzer/views/view.h"

enum {
    MAX_RACES = LDC_MAX_OUTLINE / 4,    // that a cut graph is built around
    MAX_CRITICAL = LDC_MAX_OUTLINE / 4, // likewise, nodes of the critical path of tasks
};

// One occurrence of a finding.
typedef struct {
    guint earlier, later;
    uint64_t finding; // its serial
    int64_t time;
} Race;

typedef struct {
    FILE *stream;
    LdcCommandGraph *commands;
    LdcTaskGraph *tasks;
    LdcReport *report;
    LdcSuppressions *suppressions;
    GHashTable *races; // an LdcProcess to its GArray of Race, by time
} Dot;

static void on_pair(void *data, const LdcFinding *finding, const LdcCommand *earlier,
                    const LdcCommand *later)
{
    Dot *dot = data;
    LdcProcess *process = later->call.process;
    GArray *races = g_hash_table_lookup(dot->races, process);
    if (!races) {
        races = g_array_new(FALSE, FALSE, sizeof(Race));
        g_hash_table_insert(dot->races, process, races);
    }
    Race race = {ldc_command_graph_find(dot->commands, earlier),
                 ldc_command_graph_find(dot->commands, later), finding->serial, process->last_time};
    g_array_append_val(races, race);
}

static void on_doubted(void *data, LdcProcess *process, int64_t since)
{
    GArray *races = g_hash_table_lookup(((Dot *)data)->races, process);
    while (races && races->len && g_array_index(races, Race, races->len - 1).time > since)
        g_array_set_size(races, races->len - 1);
}

static void *dot_open(LdcModel *model, const LdcViewOptions *options, LdcOutput *output,
                      GError **error)
{
    LdcSuppressions *suppressions = ldc_suppressions_load(options, error);
    if (!suppressions)
        return NULL;
    static const LdcObserver observer = {.doubted = on_doubted};
    Dot *dot = g_new(Dot, 1);
    dot->stream = output->stream;
    dot->suppressions = suppressions;
    dot->commands = ldc_command_graph_new(model);
    dot->tasks = ldc_task_graph_new(model, &dot->commands->graph);
    dot->races = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    dot->report = ldc_report_new(model);
    dot->report->on_pair = on_pair;
    dot->report->pair_data = dot;
    ldc_model_subscribe(model, &observer, dot);
    return dot;
}

static int compare_races(const void *left, const void *right)
{
    const Race *a = left, *b = right;
    return a->later != b->later ? (a->later > b->later) - (a->later < b->later)
                                : (a->earlier > b->earlier) - (a->earlier < b->earlier);
}

// The occurrences of the findings that were neither withdrawn nor suppressed, oldest first.
static GArray *list_races(const Dot *dot, GHashTable *findings)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(Race));
    GHashTableIter processes;
    g_hash_table_iter_init(&processes, dot->races);
    for (GArray *races; g_hash_table_iter_next(&processes, NULL, (void **)&races);) {
        for (guint i = 0; i < races->len; i++) {
            const Race *race = &g_array_index(races, Race, i);
            if (g_hash_table_contains(findings, LDC_KEY(race->finding)))
                g_array_append_vals(all, race, 1);
        }
    }
    g_array_sort(all, compare_races);
    return all;
}

// The first occurrence of each finding goes before all repeats. Lists those findings in `lines`.
static GArray *choose_seeds(const GArray *races, GHashTable *findings, GPtrArray *lines)
{
    GArray *seeds = g_array_new(FALSE, FALSE, sizeof(guint));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < races->len; i++) {
        const Race *race = &g_array_index(races, Race, i);
        LdcFinding *finding = g_hash_table_lookup(findings, LDC_KEY(race->finding));
        if (!g_hash_table_add(seen, finding))
            continue;
        g_array_append_vals(seeds, (guint[]){race->earlier, race->later}, 2);
        g_ptr_array_add(lines, g_strdup_printf("%s: %s [%s]", ldc_location_label(finding->location),
                                               finding->message, finding->rule->name));
    }
    for (guint i = 0; i < races->len && seeds->len < 2 * MAX_RACES; i++) {
        const Race *race = &g_array_index(races, Race, i);
        g_array_append_vals(seeds, (guint[]){race->earlier, race->later}, 2);
    }
    return seeds;
}

// Returns how many have both their commands in the outline.
static guint put_races(FILE *stream, const GArray *races, GHashTable *findings, const GArray *kept)
{
    g_autoptr(GHashTable) is_kept = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < kept->len; i++)
        g_hash_table_add(is_kept, LDC_KEY(g_array_index(kept, guint, i)));
    guint drawn = 0;
    for (guint i = 0; i < races->len; i++) {
        const Race *race = &g_array_index(races, Race, i);
        if (!g_hash_table_contains(is_kept, LDC_KEY(race->earlier)) ||
            !g_hash_table_contains(is_kept, LDC_KEY(race->later)))
            continue;
        const LdcFinding *finding = g_hash_table_lookup(findings, LDC_KEY(race->finding));
        fprintf(stream,
                "  n%u -> n%u [class=race, xlabel=\"%s\", color=red, fontcolor=red, penwidth=2, "
                "dir=none, constraint=false];\n",
                race->earlier, race->later, finding->rule->name);
        drawn++;
    }
    return drawn;
}

// Marks nothing where no time is known. `seeds` may be NULL.
static void mark_critical_path(const LdcWorkGraph *graph, bool of_tasks, GHashTable *critical,
                               GArray *seeds)
{
    g_autoptr(GArray) path = ldc_work_graph_critical_path(graph, of_tasks);
    bool has_times = false;
    for (guint i = 0; i < path->len; i++)
        has_times |= ldc_work_graph_node(graph, g_array_index(path, guint, i))->duration >= 0;
    for (guint i = 0; has_times && i < path->len; i++)
        g_hash_table_add(critical, LDC_KEY(g_array_index(path, guint, i)));
    if (seeds)
        g_array_append_vals(seeds, path->data, MIN(path->len, MAX_CRITICAL));
}

static char *describe_cut(guint kept, guint all, guint drawn, guint races, bool has_tasks)
{
    if (races)
        return g_strdup_printf(
            "the graph is cut to %u of %u nodes: %u of %u races, and what is nearest to them", kept,
            all, drawn, races);
    if (has_tasks)
        return g_strdup_printf("the graph is cut to %u of %u nodes: the start of the critical "
                               "path, and what is nearest to it",
                               kept, all);
    return g_strdup_printf("the graph is cut to the first %u of %u nodes", kept, all);
}

static uint64_t dot_finish(void *data, const LdcTotals *totals)
{
    Dot *dot = data;
    FILE *stream = dot->stream;
    const LdcWorkGraph *graph = &dot->commands->graph;
    g_autoptr(GHashTable) findings = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) caveats = ldc_export_caveats(dot->report, totals);
    g_autoptr(GPtrArray) shown = ldc_export_findings(dot->report, dot->suppressions, caveats);
    for (guint i = 0; i < shown->len; i++) {
        LdcFinding *finding = shown->pdata[i];
        g_hash_table_insert(findings, LDC_KEY(finding->serial), finding);
    }
    g_autoptr(GArray) races = list_races(dot, findings);
    g_autoptr(GHashTable) racing = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < races->len; i++) {
        g_hash_table_add(racing, LDC_KEY(g_array_index(races, Race, i).earlier));
        g_hash_table_add(racing, LDC_KEY(g_array_index(races, Race, i).later));
    }
    g_autoptr(GPtrArray) messages = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) seeds = choose_seeds(races, findings, messages);
    g_autoptr(GHashTable) critical = g_hash_table_new(NULL, NULL);
    bool has_tasks = dot->tasks->constructs->len > 0;
    mark_critical_path(graph, false, critical, NULL);
    if (has_tasks)
        mark_critical_path(graph, true, critical, seeds);
    LdcOutline outline = ldc_work_graph_outline(graph, seeds);

    fputs("digraph commands {\n"
          "  graph [fontname=Helvetica, fontsize=11, labelloc=t, labeljust=l, newrank=true];\n"
          "  node [fontname=Helvetica, fontsize=10, shape=box];\n"
          "  edge [fontname=Helvetica, fontsize=10];\n",
          stream);
    ldc_dot_put_nodes(stream, graph, outline.nodes, racing, critical);
    ldc_dot_put_edges(stream, outline.edges, critical);
    guint drawn = put_races(stream, races, findings, outline.nodes);

    ldc_task_graph_add_caveats(dot->tasks, caveats);
    if (dot->commands->has_unknown_order)
        g_ptr_array_add(caveats,
                        g_strdup("a part of the order is unknown, so an arrow may be missing"));
    if (outline.nodes->len < graph->nodes->len)
        g_ptr_array_insert(
            caveats, 0,
            describe_cut(outline.nodes->len, graph->nodes->len, drawn, races->len, has_tasks));
    ldc_say_caveats(caveats);
    fputs("  label=\"solid: queue order; blue: wait list; dashed: the host waited; "
          "dotted: through nodes left out; red: race; orange: critical path\\l",
          stream);
    if (has_tasks)
        fputs("between tasks, blue: dependence; green: creation; solid: within a task; dashed: a "
              "wait\\l",
              stream);
    ldc_dot_put_lines(stream, caveats);
    ldc_dot_put_lines(stream, messages);
    fputs("\";\n}\n", stream);
    ldc_outline_clear(&outline);
    return 0;
}

static void dot_free(void *data)
{
    Dot *dot = data;
    g_hash_table_unref(dot->races);
    ldc_task_graph_free(dot->tasks);
    ldc_command_graph_free(dot->commands);
    ldc_suppressions_free(dot->suppressions);
    ldc_report_free(dot->report);
    g_free(dot);
}

const LdcViewClass ldc_dot_view = {dot_open, dot_finish, dot_free};
