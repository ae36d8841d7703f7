// The nodes of a graph, as the commands of a list.
#pragma once

#include "preload/core/kernel_names.h"
#include "preload/cuda/call.h"

// Larger graphs, and deeper ones, are not followed.
enum { MAX_NODES = 1 << 18, MAX_GRAPH_DEPTH = 16, MAX_PREDECESSORS = 1 << 10 };

// What a node does. All zeros is a node that does nothing.
struct node_work {
    enum { NODE_EMPTY, NODE_GRID, NODE_TRANSFER, NODE_COMMAND, NODE_MEMORY } form;
    union {
        struct trace_grid grid;
        struct trace_transfer transfer;
        struct trace_command command;
        struct trace_memory memory;
    };
    struct trace_operator operation; // of a grid that is `operated`
    uint64_t *words;                 // that its lists point into
    struct kernel_name *name;        // of a launch; may be NULL
};

struct node {
    const void *key; // its handle in the graph that was instantiated; NULL within a child graph
    const void *site;
    bool is_disabled;
    uint32_t span; // of a child graph: how many of the nodes after it stand for that graph
    uint32_t after_count;
    uint64_t *after; // the indices of the nodes that it follows, each less than its own
    struct node_work work;
};

struct nodes {
    struct node *items;
    uint32_t count, room;
};

// Lists a graph's nodes, and those of its child graphs. Returns false, with none, where it cannot.
bool nodes_read(const struct cuda_call *call, CUgraph graph, struct nodes *nodes);
void nodes_clear(struct nodes *nodes);

// `parameters` is the struct for that type of node, or the handle of an event.
struct node_work nodes_make_work(const struct cuda_call *call, CUgraphNodeType type,
                                 const void *parameters);

// A command whose effects are unknown.
#define OPAQUE_WORK ((struct node_work){NODE_COMMAND, .command = {.kind = TRACE_command_graph}})

// Remembers where the program made a node, and `kernel` as it named that; which may be NULL.
void nodes_note(CUgraphNode node, const void *site, CUfunction kernel);

// The same after a call that a stream has captured. Returns its node, or NULL.
CUgraphNode nodes_note_captured(const struct cuda_call *call);

// Remembers the operator that has made such a node.
void nodes_note_operator(CUgraphNode node, struct trace_operator fields);

// The graph is about to be destroyed.
void nodes_forget(CUgraph graph);
