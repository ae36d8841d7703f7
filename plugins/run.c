// The sink that checks a trace for `ldchecker run` while it grows. It is `check` with news, and
// under --keep also `stats`, with both reports stored in the parameter `folder`.
#include "analyzer/views/check/check.h"
#include "analyzer/views/stats/print.h"
#include "analyzer/views/stats/stats.h"
#include "plugins/outcome.h"
#include "plugins/private.h"
#include "plugins/replacement.h"
#include "plugins/reports.h"

#include <fcntl.h>
#include <unistd.h>

typedef struct {
    LdcFollowed *followed;
    void *check;
    LdcOutput *output;
    char *folder; // NULL without --keep, as are the next two
    LdcStats *stats;
    LdcOutput news; // to the file that the text of the verdict will replace
} Run;

// A view is opened with options alone. That happens within initialize(), which leaves this here.
static LdcFollowed *opening;

static void say(LdcOutput *output, const char *text)
{
    ldc_output_format(output, "ldchecker: %s", text);
    ldc_output_end_line(output);
}

static void tell(void *data, const LdcFinding *finding)
{
    Run *run = data;
    run->followed->has_error |= finding->severity == LDC_ERROR;
    run->followed->has_warning |= finding->severity == LDC_WARNING;
    if (run->news.stream) {
        ldc_check_print_finding(&run->news, finding);
        fflush(run->news.stream);
    }
    if (!run->followed->tells_news || run->followed->is_hushed)
        return;
    ldc_output_leave_programs_line(run->output, true);
    if (!atomic_exchange(&run->followed->has_told, true))
        say(run->output, "found so far, while the program runs:");
    ldc_check_print_finding(run->output, finding);
    fflush(run->output->stream);
}

static void on_advanced(void *data, int64_t time)
{
    (void)time;
    Run *run = data;
    if (run->followed->tells_news || run->news.stream)
        ldc_check_tell_news(run->check, tell, run);
}

static void open_news(Run *run)
{
    g_autofree char *path = g_strconcat(run->folder, "/" LDC_CHECK_REPORT ".txt", NULL);
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (file < 0)
        return;
    ldc_output_init(&run->news, fdopen(file, "w"));
    say(&run->news, "found so far; this check has not ended:");
    fflush(run->news.stream);
}

static void *open_view(LdcModel *model, const LdcViewOptions *options, LdcOutput *output,
                       GError **error)
{
    static const LdcObserver observer = {.advanced = on_advanced};
    if (!opening) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                    "this sink works only within 'ldchecker run'");
        return NULL;
    }
    void *check = ldc_check_view.open(model, options, output, error);
    if (!check)
        return NULL;
    Run *run = g_new(Run, 1);
    *run = (Run){opening, check, output, .folder = g_strdup(options->folder)};
    if (run->folder) {
        run->stats = ldc_stats_new(model);
        open_news(run);
    }
    ldc_model_await_outcomes(model);
    ldc_model_subscribe(model, &observer, run);
    return run;
}

typedef struct {
    const LdcVerdict *verdict;
    json_object *stats;
} Reports;

static void print_check_text(LdcOutput *output, const Reports *reports)
{
    ldc_check_print_text(output, reports->verdict);
}

static void print_check_json(LdcOutput *output, const Reports *reports)
{
    ldc_check_print_json(output, reports->verdict);
}

static void print_stats_text(LdcOutput *output, const Reports *reports)
{
    ldc_stats_print_text(output, reports->stats);
}

static void print_stats_json(LdcOutput *output, const Reports *reports)
{
    ldc_output_json(output, json_object_get(reports->stats), true);
}

static void store_reports(void *data, const LdcVerdict *verdict)
{
    static const struct {
        const char *name;
        void (*print)(LdcOutput *output, const Reports *reports);
    } files[] = {
        {LDC_STATS_REPORT ".json", print_stats_json},
        {LDC_STATS_REPORT ".txt", print_stats_text},
        {LDC_CHECK_REPORT ".json", print_check_json},
        {LDC_CHECK_REPORT ".txt", print_check_text},
    };
    Run *run = data;
    Reports reports = {verdict, ldc_stats_to_json(run->stats, verdict->totals)};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = g_build_filename(run->folder, files[i].name, NULL);
        g_autoptr(GError) error = NULL;
        LdcReplacement file = {0};
        LdcOutput output = {0};
        if (ldc_replacement_open(&file, path, &error)) {
            ldc_output_init(&output, file.stream);
            files[i].print(&output, &reports);
        }
        if (error || !ldc_output_flush(&output, &error) || !ldc_replacement_commit(&file, &error))
            say(run->output, error->message);
        ldc_output_clear(&output);
        ldc_replacement_clear(&file);
    }
    json_object_put(reports.stats);
}

static uint64_t finish_view(void *data, const LdcTotals *totals)
{
    Run *run = data;
    if (run->folder)
        ldc_check_judge(run->check, totals, store_reports, run);
    return run->followed->gives_verdict ? ldc_check_view.finish(run->check, totals) : 0;
}

static void free_view(void *data)
{
    Run *run = data;
    if (run->news.stream)
        fclose(run->news.stream);
    ldc_output_clear(&run->news);
    g_clear_pointer(&run->stats, ldc_stats_free);
    ldc_check_view.free(run->check);
    g_free(run->folder);
    g_free(run);
}

bt_component_class_initialize_method_status
ldc_run_sink_initialize(bt_self_component_sink *self,
                        bt_self_component_sink_configuration *configuration,
                        const bt_value *parameters, void *data)
{
    static const LdcViewClass view = {.open = open_view, .finish = finish_view, .free = free_view};
    (void)configuration;
    opening = data ? ((LdcOutcome *)data)->followed : NULL;
    return ldc_sink_initialize(&view, self, parameters, data);
}
