// The `stats` view.
#include "analyzer/views/view.h"

#include "analyzer/views/stats/print.h"
#include "analyzer/views/stats/stats.h"

typedef void Printer(LdcOutput *output, json_object *stats);

typedef struct {
    LdcStats *stats;
    LdcOutput *output;
    Printer *print;
} View;

static void print_json(LdcOutput *output, json_object *stats)
{
    ldc_output_json(output, json_object_get(stats), true);
}

static void *stats_open(LdcModel *model, const LdcViewOptions *options, LdcOutput *output,
                        GError **error)
{
    static const char *const names[] = {"text", "json", "csv", NULL};
    static Printer *const printers[] = {ldc_stats_print_text, print_json, ldc_stats_print_csv};
    int format = ldc_view_choose_format(options->format, names, error);
    if (format < 0)
        return NULL;
    View *view = g_new(View, 1);
    *view = (View){ldc_stats_new(model), output, printers[format]};
    return view;
}

static uint64_t stats_finish(void *data, const LdcTotals *totals)
{
    View *view = data;
    json_object *stats = ldc_stats_to_json(view->stats, totals);
    view->print(view->output, stats);
    json_object_put(stats);
    return 0;
}

static void stats_free(void *view)
{
    ldc_stats_free(((View *)view)->stats);
    g_free(view);
}

const LdcViewClass ldc_stats_view = {stats_open, stats_finish, stats_free};
