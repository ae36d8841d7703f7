// Asks the driver what a graph holds. That serves captured and built graphs alike.
#include "preload/cuda/calls/nodes.h"

#include "preload/cuda/calls/copies.h"
#include "preload/cuda/calls/grids.h"

#include <stdlib.h>
#include <string.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

struct note {
    CUgraphNode node;
    const void *site;
    CUfunction kernel;
    struct trace_operator operation; // owns its operands, which are NULL where there is none
    UT_hash_handle hh;
};

static lock_t lock;
static struct note *notes;

static struct note *find_locked(CUgraphNode node)
{
    struct note *note;
    HASH_FIND_PTR(notes, &node, note);
    return note;
}

void nodes_note(CUgraphNode node, const void *site, CUfunction kernel)
{
    lock_take(&lock);
    struct note *note = find_locked(node);
    if (!note && (note = calloc(1, sizeof *note))) {
        note->node = node;
        HASH_ADD_PTR(notes, node, note);
    }
    if (note) {
        note->site = site;
        note->kernel = kernel;
        free((void *)note->operation.operands.items);
        note->operation.operands = (struct trace_list){0};
    }
    lock_drop(&lock);
}

void nodes_note_operator(CUgraphNode node, struct trace_operator fields)
{
    size_t size = fields.operands.count * sizeof(uint64_t);
    lock_take(&lock);
    struct note *note = find_locked(node);
    void *copy = note && !note->operation.operands.items ? malloc(size + 1) : NULL;
    if (copy) {
        fields.operands.items = memcpy(copy, fields.operands.items, size);
        note->operation = fields;
    }
    lock_drop(&lock);
}

// The stream's next node will depend on the one that was just added, and on no other.
CUgraphNode nodes_note_captured(const struct cuda_call *call)
{
    const CUgraphNode *latest;
    const CUgraphEdgeData *edges;
    CUstreamCaptureStatus status;
    size_t count = 0;
    if (call->status != CUDA_SUCCESS ||
        cuda.cuStreamGetCaptureInfo_v3(call->captured, &status, NULL, NULL, &latest, &edges,
                                       &count) != CUDA_SUCCESS ||
        count != 1)
        return NULL;
    nodes_note(*latest, call->site, call->kernel);
    return *latest;
}

static struct note recall(CUgraphNode node)
{
    lock_take(&lock);
    const struct note *note = find_locked(node);
    struct note copy = note ? *note : (struct note){0};
    lock_drop(&lock);
    return copy;
}

// For the caller to free; NULL where the driver refuses.
static CUgraphNode *list_handles(CUgraph graph, size_t *count)
{
    *count = 0;
    CUgraphNode *handles = cuda.cuGraphGetNodes(graph, NULL, count) == CUDA_SUCCESS
                               ? calloc(*count + 1, sizeof(CUgraphNode))
                               : NULL;
    if (handles && *count && cuda.cuGraphGetNodes(graph, handles, count) != CUDA_SUCCESS) {
        free(handles);
        return NULL;
    }
    return handles;
}

void nodes_forget(CUgraph graph)
{
    size_t count;
    CUgraphNode *handles = list_handles(graph, &count);
    lock_take(&lock);
    for (size_t i = 0; handles && i < count; i++) {
        struct note *note = find_locked(handles[i]);
        if (!note)
            continue;
        HASH_DEL(notes, note);
        free((void *)note->operation.operands.items);
        free(note);
    }
    lock_drop(&lock);
    free(handles);
}

// Moves the items of the lists into memory of the node's own.
static struct node_work own_lists(struct node_work *work, struct trace_list *const *lists,
                                  size_t count)
{
    size_t total = 1;
    for (size_t i = 0; i < count; i++)
        total += lists[i]->count;
    uint64_t *next = work->words = malloc(total * sizeof *next);
    for (size_t i = 0; next && i < count; i++) {
        if (lists[i]->count)
            memcpy(next, lists[i]->items, lists[i]->count * sizeof *next);
        lists[i]->items = next;
        next += lists[i]->count;
    }
    return next ? *work : OPAQUE_WORK;
}

// The driver gives a captured kernel by a handle that leads to no module. The note has the
// handle that was launched, unless the node has been changed since.
static struct node_work make_launch(const struct cuda_call *call,
                                    const CUDA_KERNEL_NODE_PARAMS *parameters, struct note note)
{
    CUfunction captured = note.kernel;
    struct launch launch = {parameters->func ? parameters->func : (CUfunction)parameters->kern,
                            SHAPE_OF(parameters), parameters->kernelParams, parameters->extra};
    const struct kernel *kernel = modules_use_kernel(call, launch.function);
    const struct kernel *other =
        kernel && !kernel->build
            ? modules_use_kernel(call, captured ? captured : (CUfunction)parameters->kern)
            : NULL;
    if (other && strcmp(other->symbol, kernel->symbol) == 0) {
        kernel = other;
        launch.function = (CUfunction)kernel->base.object.handle;
    }
    struct node_work work = {NODE_GRID, .name = kernel ? kernel->name : NULL};
    struct trace_grid *grid = &work.grid;
    struct grid_lists lists;
    work.operation = note.operation;
    grid->operated = note.operation.operands.items != NULL;
    grids_describe(&launch, kernel, grid, &lists);
    struct trace_list *owned[] = {&grid->global, &grid->local, &grid->values, &grid->memories,
                                  &work.operation.operands};
    return own_lists(&work, owned, LENGTH(owned));
}

static struct node_work make_transfer(CUgraphNodeType type, const void *parameters)
{
    struct transfer_lists *lists = malloc(sizeof *lists);
    if (!lists)
        return OPAQUE_WORK;
    struct node_work work = {NODE_TRANSFER, .words = (uint64_t *)lists};
    if (type == CU_GRAPH_NODE_TYPE_MEMCPY)
        copies_describe_box(parameters, &work.transfer, lists);
    else
        copies_describe_set(parameters, &work.transfer, lists);
    return work;
}

// `object` is an event to wait for or to record, or memory to free.
static struct node_work make_command(enum trace_command_kind kind, const void *object)
{
    struct node_work work = {NODE_COMMAND, .command = {.kind = kind}};
    struct trace_list *list =
        kind == TRACE_command_barrier ? &work.command.waits : &work.command.objects;
    *list = (struct trace_list){(const void *)&object, 1};
    return own_lists(&work, &list, 1);
}

static struct node_work make_allocation(const CUDA_MEM_ALLOC_NODE_PARAMS *parameters)
{
    allocations_note_of_graph(parameters->dptr, parameters->bytesize);
    return (struct node_work){
        NODE_MEMORY, .memory = {.handle = parameters->dptr,
                                .references = 1,
                                .kind = TRACE_memory_svm,
                                .number = registry_next_buffer_number(),
                                .size = parameters->bytesize,
                                .flags = TRACE_MEMORY_STREAM_ORDERED | TRACE_MEMORY_OF_GRAPH,
                                .host = parameters->dptr}};
}

struct node_work nodes_make_work(const struct cuda_call *call, CUgraphNodeType type,
                                 const void *parameters)
{
    switch (type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return make_launch(call, parameters, (struct note){0});
    case CU_GRAPH_NODE_TYPE_MEMCPY:
    case CU_GRAPH_NODE_TYPE_MEMSET:
        return make_transfer(type, parameters);
    case CU_GRAPH_NODE_TYPE_HOST:
        return (struct node_work){NODE_COMMAND, .command = {.kind = TRACE_command_host}};
    case CU_GRAPH_NODE_TYPE_EMPTY:
        return (struct node_work){.form = NODE_EMPTY};
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
        return make_command(TRACE_command_barrier, parameters);
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        return make_command(TRACE_command_record, parameters);
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
        return make_allocation(parameters);
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        return make_command(TRACE_command_free, parameters);
    default:
        return OPAQUE_WORK;
    }
}

// A kernel may change such a node's arguments.
static bool is_device_updatable(CUgraphNode handle)
{
    CUkernelNodeAttrValue value = {0};
    cuda.cuGraphKernelNodeGetAttribute(handle, CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE,
                                       &value);
    return value.deviceUpdatableKernelNode.deviceUpdatable;
}

static struct node_work read_work(const struct cuda_call *call, CUgraphNode handle,
                                  CUgraphNodeType type)
{
    union {
        CUDA_KERNEL_NODE_PARAMS kernel;
        CUDA_MEMCPY3D copy;
        CUDA_MEMSET_NODE_PARAMS set;
        CUDA_MEM_ALLOC_NODE_PARAMS allocation;
        CUevent event;
        CUdeviceptr address;
    } is;
    memset(&is, 0, sizeof is);
    const void *parameters = &is;
    CUresult status = CUDA_SUCCESS;
    if (type == CU_GRAPH_NODE_TYPE_KERNEL)
        return cuda.cuGraphKernelNodeGetParams(handle, &is.kernel) || is_device_updatable(handle)
                   ? OPAQUE_WORK
                   : make_launch(call, &is.kernel, recall(handle));
    if (type == CU_GRAPH_NODE_TYPE_MEMCPY) {
        status = cuda.cuGraphMemcpyNodeGetParams(handle, &is.copy);
    } else if (type == CU_GRAPH_NODE_TYPE_MEMSET) {
        status = cuda.cuGraphMemsetNodeGetParams(handle, &is.set);
    } else if (type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) {
        status = cuda.cuGraphMemAllocNodeGetParams(handle, &is.allocation);
    } else {
        status = type == CU_GRAPH_NODE_TYPE_WAIT_EVENT
                     ? cuda.cuGraphEventWaitNodeGetEvent(handle, &is.event)
                 : type == CU_GRAPH_NODE_TYPE_EVENT_RECORD
                     ? cuda.cuGraphEventRecordNodeGetEvent(handle, &is.event)
                 : type == CU_GRAPH_NODE_TYPE_MEM_FREE
                     ? cuda.cuGraphMemFreeNodeGetParams(handle, &is.address)
                     : CUDA_SUCCESS;
        parameters = is.event;
    }
    return status == CUDA_SUCCESS ? nodes_make_work(call, type, parameters) : OPAQUE_WORK;
}

struct vertex {
    CUgraphNode handle;
    uint32_t first_edge; // that leads to it, counted from 1
    uint32_t next_edge;  // the next of those to look at
    uint32_t last;       // the index of its last node, counted from 1; 0 until it is listed
    bool has_successor;
};

struct edge {
    uint32_t from, next; // `next` leads to the same vertex
};

// One graph, without its children.
struct walk {
    size_t count;
    struct vertex *vertices;
    struct edge *edges;
};

static int compare_handles(const void *left, const void *right)
{
    uintptr_t a = WORD((*(struct vertex *const *)left)->handle),
              b = WORD((*(struct vertex *const *)right)->handle);
    return (a > b) - (a < b);
}

static struct vertex *find_vertex(struct vertex **sorted, size_t count, CUgraphNode handle)
{
    const struct vertex *key = &(struct vertex){.handle = handle};
    struct vertex **found =
        bsearch((const void *)&key, (void *)sorted, count, sizeof(void *), compare_handles);
    return found ? *found : NULL;
}

// A programmatic edge counts as a full one, which can hide a race and invents none.
static bool read_edges(CUgraph graph, struct walk *walk)
{
    size_t count = 0;
    if (cuda.cuGraphGetEdges_v2(graph, NULL, NULL, NULL, &count) != CUDA_SUCCESS)
        return false;
    CUgraphNode *ends = calloc(2 * count + 1, sizeof(CUgraphNode));
    CUgraphEdgeData *data = calloc(count + 1, sizeof *data);
    struct vertex **sorted = calloc(walk->count + 1, sizeof(void *));
    walk->edges = calloc(count + 1, sizeof *walk->edges);
    bool is_read = ends && data && sorted && walk->edges &&
                   (!count || cuda.cuGraphGetEdges_v2(graph, ends, ends + count, data,
                                                      &(size_t){count}) == CUDA_SUCCESS);
    for (size_t i = 0; is_read && i < walk->count; i++)
        sorted[i] = &walk->vertices[i];
    if (is_read)
        qsort((void *)sorted, walk->count, sizeof(void *), compare_handles);
    for (size_t i = 0; is_read && i < count; i++) {
        struct vertex *from = find_vertex(sorted, walk->count, ends[i]),
                      *to = find_vertex(sorted, walk->count, ends[count + i]);
        is_read = from && to;
        if (is_read) {
            walk->edges[i + 1] = (struct edge){(uint32_t)(from - walk->vertices), to->first_edge};
            to->first_edge = to->next_edge = (uint32_t)i + 1;
            from->has_successor = true;
        }
    }
    free(ends);
    free(data);
    free((void *)sorted);
    return is_read;
}

// With room for that many predecessors. The result is good until the next node is added.
static struct node *append(struct nodes *nodes, size_t predecessors)
{
    if (nodes->count == nodes->room) {
        uint32_t room = 2 * nodes->room + 8;
        struct node *items = realloc(nodes->items, room * sizeof *items);
        if (!items)
            return NULL;
        *nodes = (struct nodes){items, nodes->count, room};
    }
    uint64_t *after = nodes->count < MAX_NODES && predecessors <= MAX_PREDECESSORS
                          ? calloc(predecessors + 1, sizeof *after)
                          : NULL;
    if (after)
        nodes->items[nodes->count++] = (struct node){.after = after};
    return after ? &nodes->items[nodes->count - 1] : NULL;
}

static bool add_graph(const struct cuda_call *call, CUgraph graph, struct nodes *nodes,
                      unsigned depth);

// The nodes of a child graph follow `parent`, the index of the node that stands for it.
static bool add_vertex(const struct cuda_call *call, const struct walk *walk, struct vertex *vertex,
                       struct nodes *nodes, uint32_t parent, unsigned depth)
{
    size_t count = 0;
    for (uint32_t edge = vertex->first_edge; edge; edge = walk->edges[edge].next)
        count++;
    CUgraphNodeType type;
    struct node *node = append(nodes, count);
    if (!node || cuda.cuGraphNodeGetType(vertex->handle, &type) != CUDA_SUCCESS)
        return false;
    for (uint32_t edge = vertex->first_edge; edge; edge = walk->edges[edge].next)
        node->after[node->after_count++] = walk->vertices[walk->edges[edge].from].last - 1;
    if (depth && !count)
        node->after[node->after_count++] = parent;
    node->key = depth ? NULL : vertex->handle;
    node->site = depth ? nodes->items[parent].site : recall(vertex->handle).site;
    uint32_t index = nodes->count - 1;
    CUgraph child;
    if (type != CU_GRAPH_NODE_TYPE_GRAPH)
        node->work = read_work(call, vertex->handle, type);
    else if (cuda.cuGraphChildGraphNodeGetGraph(vertex->handle, &child) != CUDA_SUCCESS ||
             !add_graph(call, child, nodes, depth + 1))
        return false;
    nodes->items[index].span = nodes->count - 1 - index;
    vertex->last = nodes->count;
    return true;
}

// In the order of their making, but each after those that it depends on.
static bool add_vertices(const struct cuda_call *call, const struct walk *walk, struct nodes *nodes,
                         unsigned depth)
{
    uint32_t *path = calloc(walk->count + 1, sizeof *path), parent = nodes->count - 1;
    bool is_listed = path != NULL;
    for (uint32_t first = 0; is_listed && first < walk->count; first++) {
        size_t length = 0;
        path[length++] = first;
        while (is_listed && length) {
            struct vertex *vertex = &walk->vertices[path[length - 1]];
            if (vertex->next_edge) {
                is_listed = length < walk->count;
                path[length++] = walk->edges[vertex->next_edge].from;
                vertex->next_edge = walk->edges[vertex->next_edge].next;
            } else {
                is_listed = vertex->last || add_vertex(call, walk, vertex, nodes, parent, depth);
                length--;
            }
        }
    }
    free(path);
    return is_listed;
}

// A child graph ends with an empty node that follows all of it.
static bool add_end(const struct walk *walk, struct nodes *nodes, uint32_t parent)
{
    size_t count = 0;
    for (size_t i = 0; i < walk->count; i++)
        count += !walk->vertices[i].has_successor;
    struct node *end = append(nodes, count);
    for (size_t i = 0; end && i < walk->count; i++) {
        if (!walk->vertices[i].has_successor)
            end->after[end->after_count++] = walk->vertices[i].last - 1;
    }
    if (end && !count)
        end->after[end->after_count++] = parent;
    return end != NULL;
}

static bool add_graph(const struct cuda_call *call, CUgraph graph, struct nodes *nodes,
                      unsigned depth)
{
    struct walk walk = {0};
    uint32_t parent = nodes->count - 1;
    CUgraphNode *handles = list_handles(graph, &walk.count);
    if (handles && walk.count < MAX_NODES && depth <= MAX_GRAPH_DEPTH)
        walk.vertices = calloc(walk.count + 1, sizeof *walk.vertices);
    for (size_t i = 0; walk.vertices && i < walk.count; i++)
        walk.vertices[i].handle = handles[i];
    bool is_listed = walk.vertices && read_edges(graph, &walk) &&
                     add_vertices(call, &walk, nodes, depth) &&
                     (!depth || add_end(&walk, nodes, parent));
    free(handles);
    free(walk.vertices);
    free(walk.edges);
    return is_listed;
}

bool nodes_read(const struct cuda_call *call, CUgraph graph, struct nodes *nodes)
{
    *nodes = (struct nodes){0};
    bool is_listed = add_graph(call, graph, nodes, 0);
    if (!is_listed)
        nodes_clear(nodes);
    return is_listed;
}

void nodes_clear(struct nodes *nodes)
{
    for (uint32_t i = 0; i < nodes->count; i++) {
        free(nodes->items[i].after);
        free(nodes->items[i].work.words);
    }
    free(nodes->items);
    *nodes = (struct nodes){0};
}
