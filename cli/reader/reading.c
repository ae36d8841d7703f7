// Reads a folder written by `record` or by plain LTTng, with the sinks that Babeltrace2 would use.
#include "cli/reader/reading.h"

#include "cli/common/errors.h"
#include "cli/common/installation.h"
#include "cli/common/memory.h"
#include "cli/common/messages.h"
#include "cli/folder/manifest.h"
#include "cli/folder/traces.h"
#include "cli/reader/graph.h"
#include "cli/reader/merger.h"
#include "cli/reader/progress.h"
#include "plugins/reports.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(bt_plugin_set, bt_plugin_set_put_ref)

enum { BYTES_TO_START = 48 << 20 }; // for the plugins, and the model's thread

// The manifest tells whether the program made no call, or the recording failed.
static bool may_have_no_trace(const char *directory, GError **error)
{
    g_auto(LdcAccount) account = ldc_manifest_account(directory);
    if (account.relay)
        return ldc_fail(error, "'%s' holds no trace: that was sent to %s", directory,
                        account.relay);
    return ldc_manifest_exists(directory) || ldc_fail(error, "'%s' holds no trace", directory);
}

static bt_plugin_set *load_plugin(GError **error)
{
    g_autofree char *path = ldc_layout_find(LDC_PART_PLUGIN, error);
    const bt_plugin_set *plugins = NULL;
    if (path && bt_plugin_find_all_from_file(path, BT_TRUE, &plugins)) {
        ldc_graph_fail(error);
        g_prefix_error(error, "cannot load '%s': ", path);
    }
    return (bt_plugin_set *)plugins;
}

bt_value *ldc_parameters_new(const LdcParameterValue *parameters)
{
    bt_value *map = bt_value_map_create();
    for (const LdcParameterValue *parameter = parameters; parameter->name; parameter++)
        if (parameter->text
                ? bt_value_map_insert_string_entry(map, parameter->name, parameter->text)
            : parameter->number
                ? bt_value_map_insert_signed_integer_entry(map, parameter->name, *parameter->number)
                : parameter->flag && bt_value_map_insert_bool_entry(map, parameter->name, BT_TRUE))
            ldc_memory_refuse();
    return map;
}

bool ldc_parameters_add_facts(bt_value *map, const char *directory, const char *damage)
{
    g_auto(LdcAccount) account = ldc_manifest_account(directory);
    g_autofree char *fault = g_strchomp(g_strconcat(damage, account.fault, NULL));
    return !(account.ending && bt_value_map_insert_string_entry(map, "ending", account.ending)) &&
           !(account.is_running && bt_value_map_insert_bool_entry(map, "running", BT_TRUE)) &&
           !(account.only_rank &&
             bt_value_map_insert_string_entry(map, "recorded-rank", account.only_rank)) &&
           !(*fault && bt_value_map_insert_string_entry(map, "fault", fault)) &&
           !bt_value_map_insert_signed_integer_entry(map, "processes", account.processes) &&
           !bt_value_map_insert_signed_integer_entry(map, "unrecorded", account.unrecorded) &&
           !bt_value_map_insert_string_entry(map, "trace", directory);
}

const bt_component_sink *ldc_add_sink(bt_graph *graph, const char *name, const bt_value *parameters,
                                      LdcOutcome *outcome, GError **error)
{
    g_autoptr(bt_plugin_set) plugins = load_plugin(error);
    if (!plugins)
        return NULL;
    const bt_component_class_sink *class = NULL;
    for (uint64_t i = 0; !class && i < bt_plugin_set_get_plugin_count(plugins); i++)
        class = bt_plugin_borrow_sink_component_class_by_name_const(
            bt_plugin_set_borrow_plugin_by_index_const(plugins, i), name);
    const bt_component_sink *sink = NULL;
    if (!class)
        ldc_fail(error, "the installed plugin has no sink '%s'", name);
    else if (bt_graph_add_sink_component_with_initialize_method_data(
                 graph, class, name, parameters, outcome, BT_LOGGING_LEVEL_NONE, &sink))
        ldc_graph_fail(error);
    return sink;
}

// A fault can come before any metadata is on disk. The report then names the fault.
static bool is_explained(const LdcSalvage *salvage, const char *directory)
{
    g_auto(LdcAccount) account = ldc_manifest_account(directory);
    return account.fault && salvage->traces->len == 0 && salvage->damage->len > 0;
}

struct LdcReading {
    char *directory;
    LdcSalvage salvage;
    bt_graph *graph;
};

void ldc_reading_free(LdcReading *reading)
{
    ldc_progress_end();
    bt_graph_put_ref(reading->graph);
    ldc_salvage_clear(&reading->salvage);
    g_free(reading->directory);
    g_free(reading);
}

LdcReading *ldc_reading_open(const char *directory, GError **error)
{
    bt_logging_set_global_level(BT_LOGGING_LEVEL_NONE);
    ldc_memory_require(BYTES_TO_START);
    g_autoptr(GPtrArray) traces = ldc_find_traces(directory, error);
    if (!traces || (traces->len == 0 && !may_have_no_trace(directory, error)))
        return NULL;
    g_autoptr(LdcReading) reading = g_new0(LdcReading, 1);
    reading->directory = g_strdup(directory);
    g_autoptr(GError) failure = NULL;
    g_auto(LdcAccount) account = ldc_manifest_account(directory);
    if (account.is_pruned)
        ldc_say("--keep has deleted the older part of this trace; for the whole run, see the "
                "files " LDC_CHECK_REPORT ".* and " LDC_STATS_REPORT ".* in its folder");
    if (ldc_salvage(&reading->salvage, traces, account.is_running, &failure) ||
        is_explained(&reading->salvage, directory))
        return g_steal_pointer(&reading);
    ldc_fail(error, "%s", failure->message);
    return NULL;
}

bool ldc_reading_start(LdcReading *reading, const char *sink_name,
                       const LdcParameterValue *parameters, LdcOutcome *outcome, GError **error)
{
    reading->graph = bt_graph_create(ldc_greatest_mip_version());
    const bt_port_output *events =
        ldc_merger_add(reading->graph, reading->salvage.traces, NULL, error);
    if (!events)
        return false;
    g_autoptr(bt_value) map = ldc_parameters_new(parameters);
    if (!ldc_parameters_add_facts(map, reading->directory, reading->salvage.damage->str))
        return ldc_graph_fail(error);
    outcome->make_room = ldc_progress_end;
    outcome->show_simulation = ldc_progress_show_simulation;
    ldc_progress_add(reading->salvage.spans, &outcome->clock);
    const bt_component_sink *sink = ldc_add_sink(reading->graph, sink_name, map, outcome, error);
    return sink && ldc_graph_connect(reading->graph, events, sink, error);
}

bool ldc_reading_step(LdcReading *reading, bool *has_ended, GError **error)
{
    bt_graph_run_once_status status = bt_graph_run_once(reading->graph);
    ldc_progress_update();
    *has_ended = status == BT_GRAPH_RUN_ONCE_STATUS_END;
    return status >= 0 || ldc_graph_fail(error);
}

bool ldc_read_trace(const char *directory, const char *sink_name,
                    const LdcParameterValue *parameters, LdcOutcome *outcome, GError **error)
{
    *outcome = (LdcOutcome){0};
    g_autoptr(LdcReading) reading = ldc_reading_open(directory, error);
    bool is_well = reading && ldc_reading_start(reading, sink_name, parameters, outcome, error);
    for (bool has_ended = false; is_well && !has_ended;)
        is_well = ldc_reading_step(reading, &has_ended, error);
    return is_well;
}
