// Pieces of work and the order between them, apart from any trace and any format.
#pragma once

#include "analyzer/model/process.h"

// An outline has at most this many nodes.
enum { LDC_MAX_OUTLINE = 512 };

#define LDC_NO_WORK G_MAXUINT
#define LDC_NO_QUEUE G_MAXUINT

typedef enum {
    LDC_WORK_LAUNCH,
    LDC_WORK_COMMAND,
    LDC_WORK_WAIT, // the host learned that commands were complete
    LDC_WORK_USER_EVENT,
    // Of OpenMP's tasks.
    LDC_WORK_TASK,     // a chunk, or a part of an explicit task
    LDC_WORK_IMPLICIT, // a part of an implicit task
    LDC_WORK_JUNCTION, // no work
} LdcWorkKind;

// Its pointers last as long as the model.
typedef struct {
    LdcWorkKind kind;
    guint queue;
    const char *name;
    uint64_t number; // of a launch or an explicit task
    const LdcProcess *process;
    const LdcLocation *location;
    int64_t duration;       // of a command, on the device; negative where unknown
    const char *queue_noun; // what its interface calls a queue; NULL where it has none
} LdcWorkNode;

// Where two nodes are joined twice, the first of these counts.
typedef enum {
    LDC_EDGE_QUEUE,
    LDC_EDGE_EVENT,
    LDC_EDGE_HOST,
    LDC_EDGE_DEPENDENCE,
    LDC_EDGE_CREATION,
    LDC_EDGE_SEQUENCE,
    LDC_EDGE_WAIT,
    LDC_EDGE_INDIRECT, // of an outline: through nodes that it leaves out
} LdcWorkEdgeKind;

typedef struct {
    guint from, to;
    LdcWorkEdgeKind kind;
} LdcWorkEdge;

// An edge may lead to an older node, and may be implied by others.
typedef struct {
    GArray *nodes, *edges;
} LdcWorkGraph;

void ldc_work_graph_init(LdcWorkGraph *graph);
void ldc_work_graph_clear(LdcWorkGraph *graph);

guint ldc_work_graph_add(LdcWorkGraph *graph, const LdcWorkNode *node);

// Does nothing where either is LDC_NO_WORK.
void ldc_work_graph_join(LdcWorkGraph *graph, guint from, guint to, LdcWorkEdgeKind kind);

static inline LdcWorkNode *ldc_work_graph_node(const LdcWorkGraph *graph, guint index)
{
    return &g_array_index(graph->nodes, LdcWorkNode, index);
}

static inline bool ldc_work_is_command(const LdcWorkNode *node)
{
    return node->kind == LDC_WORK_LAUNCH || node->kind == LDC_WORK_COMMAND;
}

// Only a damaged trace gives one. Paths and outlines leave it out, with all that follows it.
bool ldc_work_graph_has_cycle(const LdcWorkGraph *graph);

// The nodes of the path that takes longest, first to last: among tasks, or else among commands.
// Of equally long paths, it has the most commands.
GArray *ldc_work_graph_critical_path(const LdcWorkGraph *graph, bool of_tasks);

// A part of a graph that is small enough to draw.
typedef struct {
    GArray *nodes; // of indices, ascending
    GArray *edges; // the fewest that give the whole graph's order between those nodes
} LdcOutline;

// Keeps the `seeds`, the nodes nearest to them, and then the oldest.
LdcOutline ldc_work_graph_outline(const LdcWorkGraph *graph, const GArray *seeds);
void ldc_outline_clear(LdcOutline *outline);
