// Finds a flow's loops, and orders its blocks.
#include "analyzer/kernels/evaluate/layout.h"

#include "analyzer/kernels/graph.h"
#include "analyzer/kernels/limits.h"

typedef struct {
    LdcGraph graph;
    int *loop;  // by block: the innermost loop's header
    int *outer; // by header: that of the loop around it
    int *open;  // a stack of blocks
} Loops;

// Marks the loop's body: the blocks that reach a back edge to `header` without passing through it.
// Outer loops are marked first.
static bool mark_loop(Loops *loops, int header)
{
    const LdcGraph *graph = &loops->graph;
    int count = 0;
    loops->outer[header] = loops->loop[header];
    loops->open[count++] = header;
    while (count > 0) {
        int block = loops->open[--count];
        for (int in = graph->first_in[block]; in >= 0; in = ldc_graph_edge(graph, in)->next_in) {
            int from = ldc_graph_edge(graph, in)->from;
            if (graph->rank[from] < graph->rank[header]) {
                if (block != header && graph->rank[from] >= 0)
                    return false;
                continue;
            }
            loops->loop[header] = header;
            if (loops->loop[from] != header) {
                loops->loop[from] = header;
                loops->open[count++] = from;
            }
        }
    }
    int depth = 0;
    for (int loop = loops->loop[header]; loop != LDC_NONE; loop = loops->outer[loop])
        depth++;
    return depth <= LDC_LIMIT_LOOP_DEPTH;
}

static bool contains(const Loops *loops, int header, int block)
{
    int loop = loops->loop[block];
    while (loop != header && loop != LDC_NONE)
        loop = loops->outer[loop];
    return loop == header;
}

static int parent_of(const Loops *loops, int block)
{
    int parent = loops->graph.dominator[block];
    while (!contains(loops, loops->loop[parent], block))
        parent = loops->graph.dominator[loops->loop[parent]];
    return parent;
}

static int only_entry_of(const LdcGraph *graph, int block)
{
    int entry = LDC_NONE;
    for (int in = graph->first_in[block]; in >= 0; in = ldc_graph_edge(graph, in)->next_in) {
        int from = ldc_graph_edge(graph, in)->from;
        if (graph->rank[from] < 0 || graph->rank[from] >= graph->rank[block])
            continue;
        if (entry != LDC_NONE)
            return LDC_NONE;
        entry = from;
    }
    return entry;
}

static void place_blocks(LdcBlockLayout *layout, const Loops *loops)
{
    const LdcGraph *graph = &loops->graph;
    g_autofree int *sizes = g_new0(int, (size_t)graph->count);
    g_autofree int *next_free = ldc_indices_new(graph->count);
    for (int i = graph->reached - 1; i > 0; i--)
        sizes[parent_of(loops, graph->order[i])] += ++sizes[graph->order[i]];
    sizes[0]++;

    layout->count = graph->reached;
    layout->places = g_new(LdcLayoutBlock, (size_t)layout->count);
    next_free[0] = 0;
    for (int i = 0; i < graph->reached; i++) {
        int block = graph->order[i], parent = parent_of(loops, block);
        int place = layout->place_of[block] = next_free[parent];
        next_free[parent] += sizes[block];
        next_free[block] = place + 1;
        int loop = loops->loop[block], entry = only_entry_of(graph, block);
        layout->places[place] = (LdcLayoutBlock){
            .block = block,
            .parent = layout->place_of[parent],
            .end = place + sizes[block],
            .loop = loop == LDC_NONE ? LDC_NONE : layout->place_of[loop],
            .only_entry = entry == LDC_NONE ? LDC_NONE : layout->place_of[entry],
        };
    }
}

bool ldc_block_layout_init(LdcBlockLayout *layout, const LdcControlFlow *flow)
{
    int count = flow->block_count;
    *layout = (LdcBlockLayout){.place_of = ldc_indices_new(count)};
    g_autofree int *loop = ldc_indices_new(count), *outer = ldc_indices_new(count);
    g_autofree int *open = ldc_indices_new(count);
    Loops loops = {.loop = loop, .outer = outer, .open = open};
    ldc_graph_init(&loops.graph, count);
    for (int block = 0; block < count; block++)
        for (int i = 0; i < 2 && flow->blocks[block].next[i] != LDC_NONE; i++)
            ldc_graph_add_edge(&loops.graph, block, flow->blocks[block].next[i]);
    ldc_graph_find_dominators(&loops.graph, 0);

    bool valid = true;
    for (int i = 0; valid && i < loops.graph.reached; i++)
        valid = mark_loop(&loops, loops.graph.order[i]);
    if (valid)
        place_blocks(layout, &loops);
    ldc_graph_clear(&loops.graph);
    return valid;
}

void ldc_block_layout_clear(LdcBlockLayout *layout)
{
    g_free(layout->places);
    g_free(layout->place_of);
}
