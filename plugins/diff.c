// The sink that feeds one of the two runs of `ldchecker diff`.
#include "analyzer/views/diff/run.h"
#include "plugins/outcome.h"
#include "plugins/private.h"

// A view is opened with options alone. That happens within initialize(), which leaves its run here.
static LdcRun *opening;

static void *open_view(LdcModel *model, const LdcViewOptions *options, LdcOutput *output,
                       GError **error)
{
    (void)options, (void)output;
    if (opening)
        ldc_run_watch(opening, model);
    else
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                    "this sink works only within 'ldchecker diff'");
    return opening;
}

static uint64_t finish_view(void *run, const LdcTotals *totals)
{
    ldc_run_finish(run, totals);
    return 0;
}

static void leave_to_command(void *run)
{
    (void)run;
}

bt_component_class_initialize_method_status
ldc_diff_sink_initialize(bt_self_component_sink *self,
                         bt_self_component_sink_configuration *configuration,
                         const bt_value *parameters, void *data)
{
    static const LdcViewClass view = {
        .open = open_view, .finish = finish_view, .free = leave_to_command};
    (void)configuration;
    opening = data ? ((LdcOutcome *)data)->run : NULL;
    return ldc_sink_initialize(&view, self, parameters, data);
}
