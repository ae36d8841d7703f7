// Builds the graph of a trace's commands: queue order, wait lists, user events and the host's
// waits.
#pragma once

#include "analyzer/model/model.h"
#include "analyzer/views/graphs/work_graph.h"

typedef struct {
    LdcWorkGraph graph;
    bool has_unknown_order; // something that the graph lacks may order its commands

    GHashTable *processes, *nodes;
} LdcCommandGraph;

// Subscribes to the model. A command has its node from the observers of `ready` on.
LdcCommandGraph *ldc_command_graph_new(LdcModel *model);
void ldc_command_graph_free(LdcCommandGraph *commands);

// Of a command that was enqueued, and that the caller holds.
guint ldc_command_graph_find(const LdcCommandGraph *commands, const LdcCommand *command);
