// Builds and runs the graph: a source, a muxer, and the caller's sink.
#include "cli/reader/graph.h"

#include "cli/common/errors.h"
#include "cli/common/files.h"
#include "cli/folder/traces.h"

#include <errno.h>
#include <string.h>

bool ldc_graph_fail(GError **error)
{
    const bt_error *failure = bt_current_thread_take_error();
    if (!failure)
        return ldc_fail(error, "Babeltrace2 failed and gave no reason");
    const bt_error_cause *root = bt_error_borrow_cause_by_index(failure, 0);
    ldc_fail(error, "%s", bt_error_cause_get_message(root));
    // Our sinks word their own errors; a source's make no sense without this.
    if (strstr(bt_error_cause_get_message(root), g_strerror(EMFILE)))
        g_prefix_error(error, "too many processes ran at once for the limit on open files: ");
    else if (bt_error_cause_get_actor_type(root) == BT_ERROR_CAUSE_ACTOR_TYPE_MESSAGE_ITERATOR)
        g_prefix_error(error, "the trace is damaged: ");
    bt_error_release(failure);
    return false;
}

const bt_plugin *ldc_graph_find_plugin(const char *name, GError **error)
{
    static GData *found;
    const bt_plugin *plugin = g_datalist_get_data(&found, name);
    bt_logging_set_global_level(BT_LOGGING_LEVEL_NONE);
    if (plugin || bt_plugin_find(name, BT_TRUE, BT_FALSE, BT_TRUE, BT_TRUE, BT_FALSE, &plugin) ==
                      BT_PLUGIN_FIND_STATUS_OK) {
        g_datalist_set_data(&found, name, (void *)plugin);
        return plugin;
    }
    bt_current_thread_clear_error();
    ldc_fail(error, "Babeltrace2's plugin '%s' is missing; install libbabeltrace2-0", name);
    return NULL;
}

static bool add_source(bt_graph *graph, const bt_plugin *ctf, const char *trace,
                       const bt_component_filter *muxer, GError **error)
{
    g_autoptr(bt_value) parameters = bt_value_map_create();
    bt_value *inputs;
    const bt_component_source *source;
    g_autofree char *name = g_strconcat("source ", trace, NULL);
    if (bt_value_map_insert_empty_array_entry(parameters, "inputs", &inputs) ||
        bt_value_array_append_string_element(inputs, trace) ||
        bt_graph_add_source_component(
            graph, bt_plugin_borrow_source_component_class_by_name_const(ctf, "fs"), name,
            parameters, BT_LOGGING_LEVEL_NONE, &source)) {
        ldc_graph_fail(error);
        g_prefix_error(error, "'%s' is not a readable trace: ", trace);
        return false;
    }
    // There are streams for every processor, and the muxer looks at each for every event.
    g_autoptr(GHashTable) idle = ldc_trace_idle_streams(trace);
    for (uint64_t i = 0; i < bt_component_source_get_output_port_count(source); i++) {
        const bt_port_output *port =
            bt_component_source_borrow_output_port_by_index_const(source, i);
        const char *stream = strchr(bt_port_get_name(bt_port_output_as_port_const(port)), '|');
        if (stream && g_hash_table_contains(idle, stream))
            continue;
        // The muxer adds a port whenever its last one is taken.
        uint64_t vacant = bt_component_filter_get_input_port_count(muxer) - 1;
        if (bt_graph_connect_ports(
                graph, port, bt_component_filter_borrow_input_port_by_index_const(muxer, vacant),
                NULL))
            return ldc_graph_fail(error);
    }
    return true;
}

bt_graph *ldc_graph_new(const char *trace, bt_graph_simple_sink_component_consume_func consume,
                        void *data, GError **error)
{
    ldc_allow_many_open_files();
    const bt_plugin *ctf = ldc_graph_find_plugin("ctf", error);
    const bt_plugin *utilities = ctf ? ldc_graph_find_plugin("utils", error) : NULL;
    if (!utilities)
        return NULL;
    g_autoptr(bt_graph) graph = bt_graph_create(ldc_greatest_mip_version());
    const bt_component_filter *muxer;
    const bt_component_sink *sink;
    if (!graph ||
        bt_graph_add_filter_component(
            graph, bt_plugin_borrow_filter_component_class_by_name_const(utilities, "muxer"),
            "muxer", NULL, BT_LOGGING_LEVEL_NONE, &muxer) ||
        bt_graph_add_simple_sink_component(graph, "sink", NULL, consume, NULL, data, &sink)) {
        ldc_graph_fail(error);
        return NULL;
    }
    if ((!ldc_trace_is_blank(trace) && !add_source(graph, ctf, trace, muxer, error)) ||
        !ldc_graph_connect(graph, bt_component_filter_borrow_output_port_by_index_const(muxer, 0),
                           sink, error))
        return NULL;
    return g_steal_pointer(&graph);
}

bool ldc_graph_connect(bt_graph *graph, const bt_port_output *events, const bt_component_sink *sink,
                       GError **error)
{
    const bt_port_input *input = bt_component_sink_borrow_input_port_by_index_const(sink, 0);
    return !bt_graph_connect_ports(graph, events, input, NULL) || ldc_graph_fail(error);
}

bool ldc_graph_read(const char *trace, bt_graph_simple_sink_component_consume_func consume,
                    void *data, GError **error)
{
    g_autoptr(bt_graph) graph = ldc_graph_new(trace, consume, data, error);
    return graph && (!bt_graph_run(graph) || ldc_graph_fail(error));
}
