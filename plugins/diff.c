// The sink that feeds one of the two runs of `ldchecker diff`.
#include "analyzer/views/diff/run.h"
#include "plugins/outcome.h"
#include "plugins/sink.h"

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

static bt_component_class_initialize_method_status
initialize(bt_self_component_sink *self, bt_self_component_sink_configuration *configuration,
           const bt_value *parameters, void *data)
{
    static const LdcViewClass view = {
        .open = open_view, .finish = finish_view, .free = leave_to_command};
    (void)configuration;
    opening = data ? ((LdcOutcome *)data)->run : NULL;
    return ldc_sink_initialize(&view, self, parameters, data);
}

// A plugin of its own within the library, as it is of no use to the babeltrace2 command.
BT_PLUGIN_WITH_ID(private, "ldchecker-private");
BT_PLUGIN_DESCRIPTION_WITH_ID(private, "Sinks that only the ldchecker command runs");
BT_PLUGIN_SINK_COMPONENT_CLASS_WITH_ID(private, diff, "diff", ldc_sink_consume);
BT_PLUGIN_SINK_COMPONENT_CLASS_INITIALIZE_METHOD_WITH_ID(private, diff, initialize);
BT_PLUGIN_SINK_COMPONENT_CLASS_GRAPH_IS_CONFIGURED_METHOD_WITH_ID(private, diff, ldc_sink_connect);
BT_PLUGIN_SINK_COMPONENT_CLASS_FINALIZE_METHOD_WITH_ID(private, diff, ldc_sink_finalize);
