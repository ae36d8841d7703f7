// `show` and `check` on one model, for a trace that is still being written. It gives no verdict:
// that needs the whole trace.
#include "analyzer/views/check/check.h"

typedef struct {
    void *show, *check;
    LdcOutput *output;
} Live;

static void tell(void *output, const LdcFinding *finding)
{
    ldc_check_print_finding(output, finding);
}

static void on_advanced(void *data, int64_t time)
{
    (void)time;
    Live *live = data;
    ldc_check_tell_news(live->check, tell, live->output);
    fflush(live->output->stream);
}

static void live_free(void *data)
{
    Live *live = data;
    g_clear_pointer(&live->show, ldc_show_view.free);
    g_clear_pointer(&live->check, ldc_check_view.free);
    g_free(live);
}

static void *live_open(LdcModel *model, const LdcViewOptions *options, LdcOutput *output,
                       GError **error)
{
    static const char *const formats[] = {"text", NULL};
    static const LdcObserver observer = {.advanced = on_advanced};
    if (ldc_view_choose_format(options->format, formats, error) < 0)
        return NULL;
    Live *live = g_new(Live, 1);
    *live = (Live){.show = ldc_show_view.open(model, options, output, error), .output = output};
    if (live->show)
        live->check = ldc_check_view.open(model, options, output, error);
    if (!live->check) {
        live_free(live);
        return NULL;
    }
    ldc_model_subscribe(model, &observer, live);
    return live;
}

static uint64_t live_finish(void *data, const LdcTotals *totals)
{
    (void)data;
    (void)totals;
    return 0;
}

const LdcViewClass ldc_live_view = {live_open, live_finish, live_free};
