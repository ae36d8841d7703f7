// A directed graph and its dominators.
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    int from, to;
    int next_out, next_in; // -1 at a list's end
} LdcGraphEdge;

typedef struct {
    int count;
    GArray *edges;
    int *first_out, *first_in;

    // Filled in by ldc_graph_find_dominators.
    int *order; // the vertices that the root reaches, in reverse postorder
    int reached;
    int *rank;      // the place in `order`, or -1
    int *dominator; // the immediate one; the root's is itself
} LdcGraph;

void ldc_graph_init(LdcGraph *graph, int count);
void ldc_graph_clear(LdcGraph *graph);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LdcGraph, ldc_graph_clear)

void ldc_graph_add_edge(LdcGraph *graph, int from, int to);
void ldc_graph_find_dominators(LdcGraph *graph, int root);

static inline const LdcGraphEdge *ldc_graph_edge(const LdcGraph *graph, int index)
{
    return &g_array_index(graph->edges, LdcGraphEdge, index);
}

// Returns `count` integers, each -1.
int *ldc_indices_new(int count);
