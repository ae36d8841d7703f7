// Executable graphs, as the lists of the trace. A graph's nodes are written when it is instantiated
// or changed, and a launch only names it.
#include "preload/cuda/allocations.h"
#include "preload/cuda/calls/nodes.h"
#include "preload/cuda/sampling/sampling.h"
#include "preload/cuda/streams.h"
#include "preload/frameworks/operators.h"

#include <stdlib.h>
#include <string.h>

// How often one launch of a graph launches the kernels of one name.
struct tally {
    struct kernel_name *name;
    uint64_t count;
};

// The program must not use one graph from two threads at once, so its lock serves only against
// restating.
struct graph {
    struct object object;
    struct nodes nodes; // none where the graph is not followed
    struct tally *tallies;
    size_t tally_count;
    bool is_tallied;
    uint32_t latest; // the node that was changed last
};

static void describe_node(const struct graph *graph, uint32_t index)
{
    const struct node *node = &graph->nodes.items[index];
    struct node_work work = node->work;
    EMIT(node, .list = WORD(graph->object.handle), .index = index, .count = graph->nodes.count,
         .site = WORD(node->site), .enabled = !node->is_disabled,
         .after = {node->after, node->after_count});
    if (work.name)
        work.grid.number = work.name->launches;
    if (work.form == NODE_GRID)
        EMIT_FIELDS(grid, work.grid);
    else if (work.form == NODE_TRANSFER)
        EMIT_FIELDS(transfer, work.transfer);
    else if (work.form == NODE_MEMORY)
        EMIT_FIELDS(memory, work.memory);
    else if (work.form == NODE_COMMAND)
        EMIT_FIELDS(command, work.command);
    else
        EMIT(command, .kind = TRACE_command_empty);
    if (work.form == NODE_GRID && work.grid.operated) {
        work.operation.first = recorder_thread()->writer.seq - 1;
        operators_record(work.operation);
    }
}

static void describe(struct object *object, bool restated)
{
    const struct graph *graph = (const struct graph *)object;
    EMIT(object, OBJECT_FIELDS(object, restated), .kind = TRACE_object_list);
    EMIT(lent, .handle = WORD(object->handle));
    for (uint32_t i = 0; i < graph->nodes.count; i++)
        describe_node(graph, i);
}

static void clear(struct object *object)
{
    struct graph *graph = (struct graph *)object;
    nodes_clear(&graph->nodes);
    free(graph->tallies);
}

static const struct object_class graph_class = {.kind = TRACE_object_list,
                                                .pass = CONTEXT_OBJECT_PASS + 1,
                                                .describe = describe,
                                                .clear = clear};

// Takes over the nodes, and takes the place of any graph with this handle.
static void add(const struct cuda_call *call, const void *handle, struct nodes nodes)
{
    struct graph *graph = registry_new(&graph_class, sizeof *graph, handle, call->site);
    if (!graph) {
        nodes_clear(&nodes);
        return;
    }
    graph->nodes = nodes;
    registry_add(&graph->object);
}

static struct graph *graph_of(const struct cuda_call *call)
{
    return registry_find(ARGUMENT(const void *, call, 0), TRACE_object_list);
}

static void give_up(const struct cuda_call *call)
{
    add(call, ARGUMENT(const void *, call, 0), (struct nodes){0});
}

enum { WITHOUT_FLAGS, WITH_FLAGS, WITH_PARAMETERS };

static void instantiated(struct cuda_call *call)
{
    if (call->status != CUDA_SUCCESS)
        return;
    uint64_t flags = call->handler->variant == WITH_PARAMETERS
                         ? ARGUMENT(CUDA_GRAPH_INSTANTIATE_PARAMS *, call, 2)->flags
                     : call->handler->variant == WITH_FLAGS ? call->words[2]
                                                            : 0;
    if (flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH)
        cuda_record_blindness();
    struct nodes nodes;
    nodes_read(call, ARGUMENT(CUgraph, call, 1), &nodes);
    add(call, *ARGUMENT(void **, call, 0), nodes);
}

// Whether the nodes depend on each other as those of the list do from `first` on.
static bool is_same_shape(const struct nodes *nodes, const struct node *first, uint32_t offset)
{
    for (uint32_t i = 0; i < nodes->count; i++) {
        const struct node *node = &nodes->items[i];
        if (node->after_count && node->after_count != first[i].after_count)
            return false;
        for (uint32_t j = 0; j < node->after_count; j++) {
            if (node->after[j] + offset != first[i].after[j])
                return false;
        }
    }
    return true;
}

// The program goes on naming nodes by their handles in the first graph, and those that it has
// disabled stay so.
static void updated(struct cuda_call *call)
{
    const struct graph *old = graph_of(call);
    if (call->status != CUDA_SUCCESS)
        return;
    struct nodes nodes;
    nodes_read(call, ARGUMENT(CUgraph, call, 1), &nodes);
    bool is_paired =
        old && old->nodes.count == nodes.count && is_same_shape(&nodes, old->nodes.items, 0);
    bool has_disabled = !old || !old->nodes.count;
    for (uint32_t i = 0; old && i < old->nodes.count; i++)
        has_disabled |= old->nodes.items[i].is_disabled;
    for (uint32_t i = 0; i < nodes.count; i++) {
        nodes.items[i].key = is_paired ? old->nodes.items[i].key : NULL;
        nodes.items[i].is_disabled = is_paired && old->nodes.items[i].is_disabled;
    }
    if (!is_paired && has_disabled)
        nodes_clear(&nodes);
    add(call, ARGUMENT(const void *, call, 0), nodes);
}

// The node that a successful call has changed. If that is not found, the graph is given up.
static struct node *find_changed(const struct cuda_call *call, struct graph *graph)
{
    // Programs go through their nodes in order.
    for (uint32_t i = 0; call->status == CUDA_SUCCESS && graph && i < graph->nodes.count; i++) {
        uint32_t index = (graph->latest + i) % graph->nodes.count;
        if (graph->nodes.items[index].key == ARGUMENT(const void *, call, 1))
            return &graph->nodes.items[graph->latest = index];
    }
    if (call->status == CUDA_SUCCESS)
        give_up(call);
    return NULL;
}

static void change(const struct cuda_call *call, struct graph *graph, struct node *node,
                   struct node_work work, bool is_disabled)
{
    uint64_t *former = node->work.words;
    if (!registry_lock(graph->object.handle, TRACE_object_list))
        return;
    graph->is_tallied &= node->work.name == work.name && node->is_disabled == is_disabled;
    node->site = former == work.words ? node->site : call->site;
    node->work = work;
    node->is_disabled = is_disabled;
    describe_node(graph, (uint32_t)(node - graph->nodes.items));
    registry_unlock(&graph->object);
    if (former != work.words)
        free(former);
}

static void set_child(const struct cuda_call *call, struct graph *graph, struct node *node,
                      CUgraph child)
{
    struct nodes nodes;
    if (nodes_read(call, child, &nodes) && nodes.count + 1 == node->span &&
        is_same_shape(&nodes, node + 1, graph->latest + 1)) {
        for (uint32_t i = 0; i < nodes.count; i++) {
            change(call, graph, node + 1 + i, nodes.items[i].work, false);
            nodes.items[i].work.words = NULL;
        }
    } else {
        give_up(call);
    }
    nodes_clear(&nodes);
}

static void set(const struct cuda_call *call, CUgraphNodeType type, const void *parameters)
{
    struct graph *graph = graph_of(call);
    struct node *node = find_changed(call, graph);
    if (node && type == CU_GRAPH_NODE_TYPE_GRAPH)
        set_child(call, graph, node, (CUgraph)parameters);
    else if (node)
        change(call, graph, node, nodes_make_work(call, type, parameters), node->is_disabled);
}

// `variant` is the node's type.
static void node_set(struct cuda_call *call)
{
    set(call, (CUgraphNodeType)call->handler->variant, ARGUMENT(const void *, call, 2));
}

// The first version of the struct ends before the members for a CUkernel.
static void early_kernel_set(struct cuda_call *call)
{
    CUDA_KERNEL_NODE_PARAMS parameters = {0};
    if (call->status == CUDA_SUCCESS)
        memcpy(&parameters, ARGUMENT(const void *, call, 2), sizeof(CUDA_KERNEL_NODE_PARAMS_v1));
    set(call, CU_GRAPH_NODE_TYPE_KERNEL, &parameters);
}

// The later structs for a kernel and for a set begin as the earlier ones do.
static void any_node_set(struct cuda_call *call)
{
    const CUgraphNodeParams *node = ARGUMENT(const CUgraphNodeParams *, call, 2);
    if (call->status != CUDA_SUCCESS)
        return;
    set(call, node->type,
        node->type == CU_GRAPH_NODE_TYPE_MEMCPY         ? (const void *)&node->memcpy.copyParams
        : node->type == CU_GRAPH_NODE_TYPE_GRAPH        ? (const void *)node->graph.graph
        : node->type == CU_GRAPH_NODE_TYPE_WAIT_EVENT   ? (const void *)node->eventWait.event
        : node->type == CU_GRAPH_NODE_TYPE_EVENT_RECORD ? (const void *)node->eventRecord.event
                                                        : (const void *)&node->kernel);
}

static void node_enabled(struct cuda_call *call)
{
    struct graph *graph = graph_of(call);
    struct node *node = find_changed(call, graph);
    if (node)
        change(call, graph, node, node->work, !ARGUMENT(unsigned, call, 2));
}

static int compare_tallies(const void *left, const void *right)
{
    uintptr_t a = WORD(((const struct tally *)left)->name),
              b = WORD(((const struct tally *)right)->name);
    return (a > b) - (a < b);
}

static void tally(struct graph *graph)
{
    free(graph->tallies);
    struct tally *tallies = graph->tallies = calloc(graph->nodes.count + 1, sizeof *tallies);
    size_t count = graph->tally_count = 0;
    if (!tallies)
        return;
    for (const struct node *node = graph->nodes.items;
         node < graph->nodes.items + graph->nodes.count; node++) {
        if (node->work.name && !node->is_disabled)
            tallies[count++].name = node->work.name;
    }
    qsort(tallies, count, sizeof *tallies, compare_tallies);
    for (size_t i = 0; i < count; i++) {
        if (!i || tallies[i].name != tallies[graph->tally_count - 1].name)
            tallies[graph->tally_count++].name = tallies[i].name;
        tallies[graph->tally_count - 1].count++;
    }
    graph->is_tallied = true;
}

static void launch(struct cuda_call *call)
{
    if (!streams_enter(call, ARGUMENT(CUstream, call, 1)))
        return;
    EMIT_CALL(call, command, .queue = WORD(call->stream), .kind = TRACE_command_graph,
              .objects = {&call->words[0], 1});
    sampling_before(NULL, call);
}

// A graph's kernels count among the launches of their names.
static void launched(struct cuda_call *call)
{
    struct graph *graph = call->status == CUDA_SUCCESS && !call->captured
                              ? registry_lock(ARGUMENT(const void *, call, 0), TRACE_object_list)
                              : NULL;
    if (!graph)
        return;
    if (!graph->is_tallied)
        tally(graph);
    for (size_t i = 0; i < graph->tally_count; i++)
        graph->tallies[i].name->launches += graph->tallies[i].count;
    registry_unlock(&graph->object);
}

static void destroy(struct cuda_call *call)
{
    if (graph_of(call))
        contexts_release(call, ARGUMENT(const void *, call, 0), TRACE_object_list);
}

static void node_added(struct cuda_call *call)
{
    if (call->status == CUDA_SUCCESS)
        nodes_note(*ARGUMENT(CUgraphNode *, call, 0), call->site, NULL);
}

// Another graph may be instantiated first, and use this memory.
static void allocation_added(struct cuda_call *call)
{
    const CUDA_MEM_ALLOC_NODE_PARAMS *node = ARGUMENT(const CUDA_MEM_ALLOC_NODE_PARAMS *, call, 4);
    if (call->status == CUDA_SUCCESS)
        allocations_note_of_graph(node->dptr, node->bytesize);
    node_added(call);
}

static void forget_nodes(struct cuda_call *call)
{
    nodes_forget(ARGUMENT(CUgraph, call, 0));
}

const struct handler graph_handlers[] = {
    {"cuGraphLaunch", launch, launched, 0},
    {"cuGraphInstantiateWithFlags", cuda_call_record, instantiated, WITH_FLAGS},
    {"cuGraphInstantiateWithParams", cuda_call_record, instantiated, WITH_PARAMETERS},
    {"cuGraphInstantiate*", cuda_call_record, instantiated, WITHOUT_FLAGS},
    {"cuGraphExecUpdate*", cuda_call_record, updated, 0},
    {"cuGraphExecKernelNodeSetParams", cuda_call_record, early_kernel_set, 0},
    {"cuGraphExecKernelNodeSetParams_v2", cuda_call_record, node_set, CU_GRAPH_NODE_TYPE_KERNEL},
    {"cuGraphExecMemcpyNodeSetParams", cuda_call_record, node_set, CU_GRAPH_NODE_TYPE_MEMCPY},
    {"cuGraphExecMemsetNodeSetParams", cuda_call_record, node_set, CU_GRAPH_NODE_TYPE_MEMSET},
    {"cuGraphExecChildGraphNodeSetParams", cuda_call_record, node_set, CU_GRAPH_NODE_TYPE_GRAPH},
    {"cuGraphExecEventWaitNodeSetEvent", cuda_call_record, node_set, CU_GRAPH_NODE_TYPE_WAIT_EVENT},
    {"cuGraphExecEventRecordNodeSetEvent", cuda_call_record, node_set,
     CU_GRAPH_NODE_TYPE_EVENT_RECORD},
    {"cuGraphExecNodeSetParams", cuda_call_record, any_node_set, 0},
    {"cuGraphNodeSetEnabled", cuda_call_record, node_enabled, 0},
    {"cuGraphExecDestroy", destroy, NULL, 0},
    {"cuGraphAddDependencies*", NULL, NULL, 0},
    {"cuGraphAddMemAllocNode", NULL, allocation_added, 0},
    {"cuGraphAdd*", NULL, node_added, 0},
    {"cuGraphDestroy", forget_nodes, NULL, BEFORE_IS_URGENT},
    {0},
};
