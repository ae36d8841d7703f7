// A Babeltrace2 graph that reads one CTF trace.
#pragma once

#include <babeltrace2/babeltrace.h>
#include <glib.h>
#include <stdbool.h>

#include "plugins/protocol.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(bt_graph, bt_graph_put_ref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bt_value, bt_value_put_ref)

// One of Babeltrace2's own, which stays loaded.
const bt_plugin *ldc_graph_find_plugin(const char *name, GError **error);

// A graph that merges the trace's streams by time, and calls `consume` at each of its steps. NULL
// with an error.
bt_graph *ldc_graph_new(const char *trace, bt_graph_simple_sink_component_consume_func consume,
                        void *data, GError **error);

bool ldc_graph_connect(bt_graph *graph, const bt_port_output *events, const bt_component_sink *sink,
                       GError **error);

// Runs such a graph to its end.
bool ldc_graph_read(const char *trace, bt_graph_simple_sink_component_consume_func consume,
                    void *data, GError **error);

// Turns the root cause of Babeltrace's current error into `error`. Returns false.
bool ldc_graph_fail(GError **error);
