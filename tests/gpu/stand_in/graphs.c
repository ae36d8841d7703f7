// Graphs and captures. An executable graph is the graph itself, and of its nodes only kernels run.
#include "stand_in.h"

#include <stdlib.h>

enum { MAX_NODES = 1024 };

struct CUgraphNode_st {
    CUgraphNodeType type;
    struct frontier after;
    size_t size;
    union {
        CUDA_KERNEL_NODE_PARAMS kernel;
        CUDA_MEMCPY3D copy;
        CUDA_MEM_ALLOC_NODE_PARAMS allocation;
    } parameters;
    void *arguments[MAX_PARAMETERS];
    char values[MAX_PARAMETER_BYTES];
};

struct CUgraph_st {
    size_t count;
    struct CUgraphNode_st nodes[MAX_NODES];
};

static CUstream streams;

FUNCTION(cuStreamCreate, CUstream *stream)
{
    *stream = calloc(1, sizeof **stream);
    (*stream)->next = streams;
    streams = *stream;
    return CUDA_SUCCESS;
}

// A default stream is never captured.
static struct frontier *frontier_of(CUstream stream)
{
    static struct frontier none;
    none = (struct frontier){0};
    return stream > CU_STREAM_PER_THREAD ? &stream->frontier : &none;
}

static CUgraphNode add(CUgraph graph, const CUgraphNode *after, size_t count, CUgraphNodeType type,
                       const void *parameters, size_t size)
{
    CUgraphNode node = &graph->nodes[graph->count++];
    *node = (struct CUgraphNode_st){.type = type, .after = {graph, count, {0}}, .size = size};
    for (size_t i = 0; i < count; i++)
        node->after.nodes[i] = after[i];
    memcpy(&node->parameters, parameters, size);
    CUDA_KERNEL_NODE_PARAMS *kernel = &node->parameters.kernel;
    if (type != CU_GRAPH_NODE_TYPE_KERNEL)
        return node;
    for (size_t i = 0; i < kernel->func->count; i++)
        node->arguments[i] = memcpy(node->values + kernel->func->offsets[i],
                                    kernel->kernelParams[i], kernel->func->sizes[i]);
    kernel->kernelParams = node->arguments;
    return node;
}

bool capture(CUstream stream, CUgraphNodeType type, const void *parameters, size_t size)
{
    struct frontier *last = frontier_of(stream);
    if (last->graph)
        *last = (struct frontier){
            last->graph, 1, {add(last->graph, last->nodes, last->count, type, parameters, size)}};
    return last->graph != NULL;
}

FUNCTION(cuGraphCreate, CUgraph *graph)
{
    *graph = calloc(1, sizeof **graph);
    return CUDA_SUCCESS;
}

FUNCTION(cuStreamBeginCapture_v2, CUstream stream)
{
    return stand_in_cuGraphCreate(&stream->frontier.graph);
}

FUNCTION(cuStreamEndCapture, CUstream stream, CUgraph *graph)
{
    *graph = stream->frontier.graph;
    for (CUstream each = streams; each; each = each->next)
        each->frontier = (struct frontier){0};
    return CUDA_SUCCESS;
}

FUNCTION(cuStreamIsCapturing, CUstream stream, CUstreamCaptureStatus *status)
{
    *status = frontier_of(stream)->graph ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                         : CU_STREAM_CAPTURE_STATUS_NONE;
    return CUDA_SUCCESS;
}

FUNCTION(cuStreamGetCaptureInfo_v3, CUstream stream, CUstreamCaptureStatus *status, const void *id,
         const void *graph, CUgraphNode **nodes, const void *edges, size_t *count)
{
    (void)id, (void)graph, (void)edges;
    *nodes = frontier_of(stream)->nodes;
    *count = frontier_of(stream)->count;
    return stand_in_cuStreamIsCapturing(stream, status);
}

FUNCTION(cuEventRecord, CUevent event, CUstream stream)
{
    event->frontier = *frontier_of(stream);
    return CUDA_SUCCESS;
}

FUNCTION(cuStreamWaitEvent, CUstream stream, CUevent event)
{
    struct frontier *last = frontier_of(stream);
    last->graph = event->frontier.graph;
    for (size_t i = 0; i < event->frontier.count; i++)
        last->nodes[last->count++] = event->frontier.nodes[i];
    return CUDA_SUCCESS;
}

FUNCTION(cuGraphAddKernelNode_v2, CUgraphNode *node, CUgraph graph, const CUgraphNode *after,
         size_t count, const CUDA_KERNEL_NODE_PARAMS *parameters)
{
    *node = add(graph, after, count, CU_GRAPH_NODE_TYPE_KERNEL, parameters, sizeof *parameters);
    return CUDA_SUCCESS;
}

FUNCTION(cuGraphAddChildGraphNode, CUgraphNode *node, CUgraph graph, const CUgraphNode *after,
         size_t count, CUgraph child)
{
    *node =
        add(graph, after, count, CU_GRAPH_NODE_TYPE_GRAPH, (const void *)&child, sizeof(void *));
    return CUDA_SUCCESS;
}

FUNCTION(cuGraphGetNodes, CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    for (size_t i = 0; nodes && i < *count && i < graph->count; i++)
        nodes[i] = &graph->nodes[i];
    *count = graph->count;
    return CUDA_SUCCESS;
}

FUNCTION(cuGraphGetEdges_v2, CUgraph graph, CUgraphNode *from, CUgraphNode *to, const void *data,
         size_t *count)
{
    (void)data;
    *count = 0;
    for (CUgraphNode node = graph->nodes; node < graph->nodes + graph->count; node++) {
        for (size_t i = 0; from && i < node->after.count; i++) {
            from[*count + i] = node->after.nodes[i];
            to[*count + i] = node;
        }
        *count += node->after.count;
    }
    return CUDA_SUCCESS;
}

FUNCTION(cuGraphNodeGetType, CUgraphNode node, CUgraphNodeType *type)
{
    *type = node->type;
    return CUDA_SUCCESS;
}

#define GETTER(name)                                       \
    FUNCTION(name, CUgraphNode node, void *parameters)     \
    {                                                      \
        memcpy(parameters, &node->parameters, node->size); \
        return CUDA_SUCCESS;                               \
    }
GETTER(cuGraphChildGraphNodeGetGraph)
GETTER(cuGraphEventRecordNodeGetEvent)
GETTER(cuGraphEventWaitNodeGetEvent)
GETTER(cuGraphKernelNodeGetParams_v2)
GETTER(cuGraphMemAllocNodeGetParams)
GETTER(cuGraphMemcpyNodeGetParams)
GETTER(cuGraphMemFreeNodeGetParams)
GETTER(cuGraphMemsetNodeGetParams)

#define IGNORED(name)        \
    FUNCTION(name, void)     \
    {                        \
        return CUDA_SUCCESS; \
    }
IGNORED(cuGraphDestroy)
IGNORED(cuGraphExecDestroy)
IGNORED(cuGraphExecKernelNodeSetParams_v2)
IGNORED(cuGraphExecUpdate_v2)
IGNORED(cuGraphKernelNodeGetAttribute)
IGNORED(cuGraphNodeSetEnabled)

FUNCTION(cuGraphInstantiateWithFlags, CUgraph *runnable, CUgraph graph)
{
    *runnable = graph;
    return CUDA_SUCCESS;
}

FUNCTION(cuGraphLaunch, CUgraph graph)
{
    for (CUgraphNode node = graph->nodes; node < graph->nodes + graph->count; node++) {
        if (node->type == CU_GRAPH_NODE_TYPE_KERNEL)
            run_kernel(node->parameters.kernel.func, 0, node->arguments);
    }
    return CUDA_SUCCESS;
}
