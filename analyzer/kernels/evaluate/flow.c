// Drops the branches and loops on which no wanted access depends, and with them their scalars.
#include "analyzer/kernels/evaluate/flow.h"
#include "analyzer/kernels/graph.h"

typedef struct {
    LdcControlFlow *flow;
    LdcGraph reversed; // its dominators are the post-dominators
    bool *kept;        // by block
    int *next_kept;    // the nearest kept block that post-dominates each, or the block itself
    GArray *open;      // nodes whose operands are not marked yet
} Pruner;

static void queue_node(Pruner *pruner, int node)
{
    if (node != LDC_NONE && !pruner->flow->needed[node]) {
        pruner->flow->needed[node] = true;
        g_array_append_val(pruner->open, node);
    }
}

static void need(Pruner *pruner, int root)
{
    const LdcKernelSlice *slice = pruner->flow->slice;
    queue_node(pruner, root);
    while (pruner->open->len > 0) {
        const LdcSliceNode *node =
            &slice->nodes[g_array_index(pruner->open, int, pruner->open->len - 1)];
        g_array_set_size(pruner->open, pruner->open->len - 1);
        for (size_t i = 0; i < G_N_ELEMENTS(node->operands); i++)
            queue_node(pruner, node->operands[i]);
        for (int i = node->first_input; i != LDC_NONE; i = slice->inputs[i].next_of_phi) {
            pruner->kept[node->immediate] = pruner->kept[slice->inputs[i].from] = true;
            queue_node(pruner, slice->inputs[i].value);
        }
    }
}

static void find_post_dominators(Pruner *pruner)
{
    const LdcControlFlow *flow = pruner->flow;
    LdcGraph *graph = &pruner->reversed;
    int last = flow->block_count - 1;
    ldc_graph_init(graph, flow->block_count);
    for (int block = 0; block < last; block++)
        for (int i = 0; i < 2 && flow->blocks[block].next[i] != LDC_NONE; i++)
            ldc_graph_add_edge(graph, flow->blocks[block].next[i], block);
    ldc_graph_find_dominators(graph, last);
    if (graph->reached == graph->count)
        return;
    // The blocks of an endless loop have no post-dominator, and stay as they are.
    for (int block = 0; block < last; block++)
        if (graph->rank[block] < 0) {
            pruner->kept[block] = true;
            ldc_graph_add_edge(graph, last, block);
        }
    ldc_graph_find_dominators(graph, last);
}

// Keeps each branch whose two edges lead to different kept blocks. Returns whether it found a new
// one.
static bool keep_deciding_branches(Pruner *pruner, bool *decides)
{
    const LdcGraph *graph = &pruner->reversed;
    for (int i = 0; i < graph->reached; i++) {
        int block = graph->order[i];
        pruner->next_kept[block] =
            pruner->kept[block] ? block : pruner->next_kept[graph->dominator[block]];
    }
    bool found = false;
    for (int block = 0; block < graph->count; block++) {
        const LdcSliceBlock *branch = &pruner->flow->blocks[block];
        if (decides[block] || branch->condition == LDC_NONE ||
            pruner->next_kept[branch->next[0]] == pruner->next_kept[branch->next[1]])
            continue;
        found = decides[block] = pruner->kept[block] = true;
        need(pruner, branch->condition);
    }
    return found;
}

void ldc_flow_init(LdcControlFlow *flow, const LdcKernelSlice *slice, size_t parameter,
                   LdcRowSelection rows)
{
    int last = slice->block_count;
    size_t count = (size_t)last + 1;
    *flow = (LdcControlFlow){slice,    parameter,
                             rows,     g_new(LdcSliceBlock, count),
                             last + 1, g_new0(bool, (size_t)slice->node_count + 1)};
    for (int i = 0; i < last; i++) {
        flow->blocks[i] = slice->blocks[i];
        if (flow->blocks[i].next[0] == LDC_NONE)
            flow->blocks[i].next[0] = last;
    }
    flow->blocks[last] = (LdcSliceBlock){LDC_NONE, {LDC_NONE, LDC_NONE}, LDC_NONE, LDC_NONE};

    g_autofree bool *kept = g_new0(bool, count), *decides = g_new0(bool, count);
    g_autofree int *next_kept = ldc_indices_new(last + 1);
    g_autoptr(GArray) open = g_array_new(false, false, sizeof(int));
    Pruner pruner = {.flow = flow, .kept = kept, .next_kept = next_kept, .open = open};
    kept[0] = kept[last] = true;
    find_post_dominators(&pruner);
    for (int i = 0; i < slice->access_count; i++) {
        const LdcSliceAccess *access = &slice->accesses[i];
        if (!ldc_flow_keeps(flow, access))
            continue;
        kept[access->block] = true;
        need(&pruner, access->guard);
        need(&pruner, access->offset);
        need(&pruner, access->size);
    }
    while (keep_deciding_branches(&pruner, decides))
        continue;

    for (int i = 0; i < last; i++) {
        LdcSliceBlock *block = &flow->blocks[i];
        block->next[0] = next_kept[block->next[0]];
        block->next[1] = decides[i] ? next_kept[block->next[1]] : LDC_NONE;
        if (!decides[i])
            block->condition = LDC_NONE;
    }
    ldc_graph_clear(&pruner.reversed);
}

void ldc_flow_clear(LdcControlFlow *flow)
{
    g_free(flow->blocks);
    g_free(flow->needed);
}
