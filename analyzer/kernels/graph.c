// Finds dominators by iterating over the vertices in reverse postorder.
#include "analyzer/kernels/graph.h"

int *ldc_indices_new(int count)
{
    size_t size = (size_t)MAX(count, 1) * sizeof(int);
    return memset(g_malloc(size), 0xff, size);
}

void ldc_graph_init(LdcGraph *graph, int count)
{
    *graph = (LdcGraph){.count = count,
                        .edges = g_array_new(false, false, sizeof(LdcGraphEdge)),
                        .first_out = ldc_indices_new(count),
                        .first_in = ldc_indices_new(count),
                        .order = ldc_indices_new(count),
                        .rank = ldc_indices_new(count),
                        .dominator = ldc_indices_new(count)};
}

void ldc_graph_clear(LdcGraph *graph)
{
    g_array_unref(graph->edges);
    g_free(graph->first_out);
    g_free(graph->first_in);
    g_free(graph->order);
    g_free(graph->rank);
    g_free(graph->dominator);
}

void ldc_graph_add_edge(LdcGraph *graph, int from, int to)
{
    LdcGraphEdge edge = {from, to, graph->first_out[from], graph->first_in[to]};
    graph->first_out[from] = graph->first_in[to] = (int)graph->edges->len;
    g_array_append_val(graph->edges, edge);
}

static void find_order(LdcGraph *graph, int root)
{
    g_autofree int *path = ldc_indices_new(graph->count);
    g_autofree int *finished = ldc_indices_new(graph->count);
    g_autofree int *unvisited = g_memdup2(graph->first_out, (size_t)graph->count * sizeof(int));
    for (int i = 0; i < graph->count; i++)
        graph->rank[i] = graph->dominator[i] = -1;
    int depth = 0, count = 0;
    path[depth++] = root;
    graph->rank[root] = 0;
    while (depth > 0) {
        int vertex = path[depth - 1];
        if (unvisited[vertex] < 0) {
            finished[count++] = path[--depth];
            continue;
        }
        const LdcGraphEdge *edge = ldc_graph_edge(graph, unvisited[vertex]);
        unvisited[vertex] = edge->next_out;
        if (graph->rank[edge->to] < 0) {
            graph->rank[edge->to] = 0;
            path[depth++] = edge->to;
        }
    }
    graph->reached = count;
    for (int i = 0; i < count; i++) {
        graph->order[i] = finished[count - 1 - i];
        graph->rank[graph->order[i]] = i;
    }
}

static int common_dominator(const LdcGraph *graph, int left, int right)
{
    while (left != right) {
        if (graph->rank[left] > graph->rank[right])
            left = graph->dominator[left];
        else
            right = graph->dominator[right];
    }
    return left;
}

void ldc_graph_find_dominators(LdcGraph *graph, int root)
{
    find_order(graph, root);
    graph->dominator[root] = root;
    for (bool changed = true; changed;) {
        changed = false;
        for (int i = 1; i < graph->reached; i++) {
            int vertex = graph->order[i], dominator = -1;
            for (int in = graph->first_in[vertex]; in >= 0;
                 in = ldc_graph_edge(graph, in)->next_in) {
                int from = ldc_graph_edge(graph, in)->from;
                if (graph->dominator[from] >= 0)
                    dominator = dominator < 0 ? from : common_dominator(graph, dominator, from);
            }
            changed |= graph->dominator[vertex] != dominator;
            graph->dominator[vertex] = dominator;
        }
    }
}
