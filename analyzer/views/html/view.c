// The HTML report: `check`, `show` and `stats` on one model, as the data of one page.
#include "analyzer/views/check/check.h"
#include "analyzer/views/exports/caveats.h"
#include "analyzer/views/html/page.h"
#include "analyzer/views/html/rows.h"
#include "analyzer/views/html/stops.h"
#include "analyzer/views/stats/stats.h"

// Each of these costs a look into the host's source files.
enum { MAX_FINDINGS_WITH_LINES = 1000 };

typedef struct {
    FILE *stream;
    void *check, *show;
    LdcStats *stats;
    LdcTaskGraph *tasks;
    LdcLanes *lanes;
    LdcSources *sources;
    LdcStops *stops;
    LdcRows rows;
    GHashTable *unretired;     // the set of commands that may yet get their times
    GHashTable *failed_builds; // the label of a location to the index of its first source
} Report;

static void on_enqueued(void *data, LdcCommand *command)
{
    Report *report = data;
    if (command->call.status == 0)
        g_hash_table_add(report->unretired, command);
}

static void on_retired(void *data, LdcCommand *command)
{
    Report *report = data;
    g_hash_table_remove(report->unretired, command);
}

static void take_stretch(void *lanes, const LdcStretch *stretch)
{
    ldc_lanes_add_task(lanes, stretch);
}

static void on_called(void *data, const LdcCall *call)
{
    Report *report = data;
    if (!ldc_is_task_event(call->function))
        ldc_lanes_add_call(report->lanes, ldc_lanes_thread(report->lanes, call->process, call->tid),
                           call->function, call->location, call->time, -1);
}

static void on_timed(void *data, LdcProcess *process, const LdcLastCall *call, int64_t begin,
                     int64_t duration)
{
    Report *report = data;
    ldc_lanes_add_call(report->lanes, ldc_lanes_thread(report->lanes, process, call->tid),
                       call->function, call->location, begin, duration);
}

static void on_build_failed(void *data, LdcProcess *process, int64_t time, const LdcBuild *build)
{
    (void)process;
    (void)time;
    Report *report = data;
    const char *label = ldc_location_label(ldc_build_location(build));
    if (!g_hash_table_contains(report->failed_builds, label))
        g_hash_table_insert(report->failed_builds, (void *)label,
                            GUINT_TO_POINTER(ldc_sources_add(report->sources, build)));
}

static bool awaits_times(void *data, const LdcEntry *entry)
{
    const Report *report = data;
    return entry->command && g_hash_table_contains(report->unretired, entry->command);
}

static void take_entry(void *data, const LdcEntry *entry)
{
    Report *report = data;
    ldc_rows_add(&report->rows, entry);
}

static void *report_open(LdcModel *model, const LdcViewOptions *options, LdcOutput *output,
                         GError **error)
{
    static const LdcObserver observer = {.enqueued = on_enqueued,
                                         .retired = on_retired,
                                         .called = on_called,
                                         .timed = on_timed,
                                         .build_failed = on_build_failed};
    LdcViewOptions checking = {.suppress = options->suppress,
                               .suppress_text = options->suppress_text};
    void *check = ldc_check_view.open(model, &checking, output, error);
    if (!check)
        return NULL;
    Report *report = g_new(Report, 1);
    *report = (Report){.stream = output->stream,
                       .check = check,
                       .stats = ldc_stats_new(model),
                       .lanes = ldc_lanes_new(),
                       .sources = ldc_sources_new(),
                       .unretired = g_hash_table_new(NULL, NULL),
                       .failed_builds = g_hash_table_new(NULL, NULL)};
    report->tasks = ldc_task_graph_new_for_stretches(model, take_stretch, report->lanes);
    report->stops = ldc_stops_new(model, report->lanes);
    ldc_rows_init(&report->rows, report->lanes, report->sources, report->stream);
    // Before `show`, which asks at once whether a new command is retired.
    ldc_model_subscribe(model, &observer, report);
    report->show = ldc_show_open_for(model, (LdcShowTaker){awaits_times, take_entry, report});
    ldc_page_begin(report->stream);
    fputs("{\"rows\":[", report->stream);
    return report;
}

static void add_place(json_object *object, const LdcLocation *location, const LdcProcess *process,
                      bool with_lines)
{
    ldc_json_add(object, "site", ldc_json_string(ldc_location_label(location)));
    ldc_json_add(object, "lines", with_lines ? ldc_host_lines_to_json(location, process) : NULL);
}

static json_object *items_to_json(const LdcFinding *finding)
{
    json_object *array = json_object_new_array();
    for (size_t i = 0; i < G_N_ELEMENTS(finding->items) && finding->items[i].action; i++) {
        const LdcItemAccess *access = &finding->items[i];
        json_object *object = json_object_new_object();
        ldc_json_add(object, "action", ldc_json_string(access->action));
        ldc_json_add(object, "file", ldc_json_string(access->file));
        ldc_json_add(object, "line", json_object_new_int64(access->line));
        ldc_json_add(object, "recorded_line", json_object_new_int64(access->recorded_line));
        ldc_json_add(object, "text", ldc_json_string(access->text));
        json_object_array_add(array, object);
    }
    return array;
}

// Adds what the page needs to a finding as `check` gives it.
static void extend_finding(Report *report, json_object *object, const LdcFinding *finding,
                           bool with_lines)
{
    add_place(object, finding->location, finding->process, with_lines);
    json_object *related = json_object_object_get(object, "related");
    for (guint i = 0; i < finding->remarks->len; i++)
        add_place(json_object_array_get_idx(related, i),
                  g_array_index(finding->remarks, LdcRemark, i).location, finding->process,
                  with_lines);
    ldc_json_add(object, "process",
                 json_object_new_uint64(ldc_lanes_process(report->lanes, finding->process)));
    ldc_json_add(object, "time",
                 json_object_new_int64(ldc_lanes_time(report->lanes, finding->time)));
    ldc_json_add(object, "command", json_object_new_uint64(finding->command));
    ldc_json_add(object, "earlier", json_object_new_uint64(finding->earlier));
    if (finding->buffer_plus_one)
        ldc_json_add(object, "buffer", json_object_new_uint64(finding->buffer_plus_one - 1));
    ldc_json_add(object, "items", items_to_json(finding));
    void *source;
    if (finding->log &&
        g_hash_table_lookup_extended(report->failed_builds, ldc_location_label(finding->location),
                                     NULL, &source))
        ldc_json_add(object, "source", json_object_new_uint64(GPOINTER_TO_UINT(source)));
}

static json_object *lines_to_json(const GPtrArray *lines)
{
    json_object *array = json_object_new_array();
    for (guint i = 0; i < lines->len; i++)
        json_object_array_add(array, ldc_json_string(lines->pdata[i]));
    return array;
}

// `caveats` are those of the verdict that the page tells with its stops instead.
static json_object *ending_to_json(const LdcVerdict *verdict)
{
    const LdcRecordingFacts *recording = &verdict->totals->recording;
    g_autoptr(GPtrArray) caveats = g_ptr_array_new_with_free_func(g_free);
    ldc_post_mortem_describe(verdict->post_mortem, recording->is_running, caveats);
    json_object *object = json_object_new_object();
    ldc_json_add(object, "text", ldc_json_string(recording->ending));
    ldc_json_add(object, "is_running", json_object_new_boolean(recording->is_running));
    ldc_json_add(object, "caveats", lines_to_json(caveats));
    return object;
}

static void write_verdict(void *data, const LdcVerdict *verdict)
{
    Report *report = data;
    json_object *object = ldc_verdict_to_json(verdict);
    json_object *findings = json_object_object_get(object, "findings");
    for (guint i = 0; i < verdict->findings->len; i++)
        extend_finding(report, json_object_array_get_idx(findings, i), verdict->findings->pdata[i],
                       i < MAX_FINDINGS_WITH_LINES);
    ldc_page_write_member(report->stream, "check", object);
    ldc_page_write_member(report->stream, "ending", ending_to_json(verdict));
    ldc_say_caveats(verdict->caveats);
}

static void write_own_caveats(const Report *report)
{
    g_autoptr(GPtrArray) caveats = g_ptr_array_new_with_free_func(g_free);
    ldc_task_graph_add_caveats(report->tasks, caveats);
    ldc_rows_add_caveat(&report->rows, caveats);
    ldc_lanes_add_caveat(report->lanes, caveats);
    ldc_page_write_member(report->stream, "caveats", lines_to_json(caveats));
    ldc_say_caveats(caveats);
}

static uint64_t report_finish(void *data, const LdcTotals *totals)
{
    Report *report = data;
    ldc_rows_finish(&report->rows);
    fputc(']', report->stream);
    ldc_rows_write_tables(&report->rows);
    ldc_check_judge(report->check, totals, write_verdict, report);
    write_own_caveats(report);
    ldc_page_write_member(report->stream, "stops", ldc_stops_to_json(report->stops));
    ldc_page_write_member(report->stream, "stats", ldc_stats_to_json(report->stats, totals));
    ldc_sources_write(report->sources, report->stream);
    ldc_lanes_write(report->lanes, report->stream);
    fputc('}', report->stream);
    ldc_page_end(report->stream);
    return 0;
}

static void report_free(void *data)
{
    Report *report = data;
    ldc_show_view.free(report->show);
    ldc_check_view.free(report->check);
    ldc_task_graph_free(report->tasks);
    ldc_stats_free(report->stats);
    ldc_rows_clear(&report->rows);
    ldc_stops_free(report->stops);
    ldc_sources_free(report->sources);
    ldc_lanes_free(report->lanes);
    g_hash_table_unref(report->unretired);
    g_hash_table_unref(report->failed_builds);
    g_free(report);
}

const LdcViewClass ldc_html_view = {report_open, report_finish, report_free};
