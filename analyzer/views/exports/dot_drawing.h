// The parts of a graph in Graphviz's language.
#pragma once

#include "analyzer/views/graphs/work_graph.h"

#include <stdio.h>

// Within a label.
void ldc_dot_put_lines(FILE *stream, const GPtrArray *lines);

// `racing` and `critical` are sets of nodes.
void ldc_dot_put_nodes(FILE *stream, const LdcWorkGraph *graph, const GArray *kept,
                       GHashTable *racing, GHashTable *critical);
void ldc_dot_put_edges(FILE *stream, const GArray *edges, GHashTable *critical);
