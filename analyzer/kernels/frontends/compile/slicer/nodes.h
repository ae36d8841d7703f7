// Builds the expression graph of a slice. Equal expressions become one node.
#pragma once

#include "analyzer/kernels/operations.h"

#include <glib.h>
#include <stdbool.h>

typedef int LdcNodeId;
enum { LDC_NO_NODE = -1 };

typedef struct {
    int64_t immediate;
    LdcOperation operation;
    unsigned width;
    LdcNodeId operands[3];
    unsigned depth;
} LdcNode;

typedef struct {
    GPtrArray *list;
    GHashTable *ids; // by content
} LdcNodes;

void ldc_nodes_init(LdcNodes *nodes);
void ldc_nodes_clear(LdcNodes *nodes);
const LdcNode *ldc_node(const LdcNodes *nodes, LdcNodeId id);

LdcNodeId ldc_node_leaf(LdcNodes *nodes, LdcOperation operation, unsigned width, int64_t immediate);
LdcNodeId ldc_node_constant(LdcNodes *nodes, unsigned width, int64_t value);
LdcNodeId ldc_node_opaque(LdcNodes *nodes, unsigned width);

// `second` is LDC_NO_NODE for an operation with one operand.
LdcNodeId ldc_node_apply(LdcNodes *nodes, LdcOperation operation, unsigned width, int64_t immediate,
                         LdcNodeId first, LdcNodeId second);
LdcNodeId ldc_node_binary(LdcNodes *nodes, LdcOperation operation, LdcNodeId left, LdcNodeId right);
LdcNodeId ldc_node_with_constant(LdcNodes *nodes, LdcOperation operation, LdcNodeId left,
                                 int64_t right);
LdcNodeId ldc_node_compare(LdcNodes *nodes, LdcRelation relation, LdcNodeId left, int64_t right);
LdcNodeId ldc_node_select(LdcNodes *nodes, LdcNodeId condition, LdcNodeId if_true,
                          LdcNodeId if_false);
LdcNodeId ldc_node_resize(LdcNodes *nodes, LdcNodeId value, unsigned width, bool is_signed);
LdcNodeId ldc_node_negate_float(LdcNodes *nodes, LdcNodeId value);
