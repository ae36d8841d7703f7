// Builds the expression graph of a slice, folding what is constant or a known idiom.
#include "analyzer/kernels/frontends/compile/slicer/nodes.h"

#include "analyzer/kernels/limits.h"

static guint node_hash(const void *data)
{
    const LdcNode *node = data;
    guint hash = g_int64_hash(&node->immediate) * 97 + node->operation * 65 + node->width;
    for (size_t i = 0; i < G_N_ELEMENTS(node->operands); i++)
        hash = hash * 8191 + (guint)node->operands[i];
    return hash;
}

static gboolean node_equal(const void *left, const void *right)
{
    const LdcNode *a = left, *b = right;
    return a->operation == b->operation && a->width == b->width && a->immediate == b->immediate &&
           memcmp(a->operands, b->operands, sizeof a->operands) == 0;
}

void ldc_nodes_init(LdcNodes *nodes)
{
    nodes->list = g_ptr_array_new_with_free_func(g_free);
    nodes->ids = g_hash_table_new(node_hash, node_equal);
}

void ldc_nodes_clear(LdcNodes *nodes)
{
    g_hash_table_unref(nodes->ids);
    g_ptr_array_unref(nodes->list);
}

const LdcNode *ldc_node(const LdcNodes *nodes, LdcNodeId id)
{
    return nodes->list->pdata[id];
}

static LdcNodeId intern(LdcNodes *nodes, LdcNode node)
{
    for (size_t i = 0; i < G_N_ELEMENTS(node.operands); i++)
        if (node.operands[i] != LDC_NO_NODE)
            node.depth = MAX(node.depth, ldc_node(nodes, node.operands[i])->depth + 1);
    if (node.depth > LDC_LIMIT_EXPRESSION_DEPTH)
        return ldc_node_opaque(nodes, node.width);

    bool unique = node.operation == LDC_OP_DATA || node.operation == LDC_OP_OPAQUE ||
                  node.operation == LDC_OP_PHI;
    void *known;
    if (!unique && g_hash_table_lookup_extended(nodes->ids, &node, NULL, &known))
        return GPOINTER_TO_INT(known);
    LdcNodeId id = (LdcNodeId)nodes->list->len;
    g_ptr_array_add(nodes->list, g_memdup2(&node, sizeof node));
    if (!unique)
        g_hash_table_insert(nodes->ids, nodes->list->pdata[id], GINT_TO_POINTER(id));
    return id;
}

LdcNodeId ldc_node_apply(LdcNodes *nodes, LdcOperation operation, unsigned width, int64_t immediate,
                         LdcNodeId first, LdcNodeId second)
{
    return intern(nodes, (LdcNode){immediate, operation, width, {first, second, LDC_NO_NODE}, 0});
}

LdcNodeId ldc_node_leaf(LdcNodes *nodes, LdcOperation operation, unsigned width, int64_t immediate)
{
    return ldc_node_apply(nodes, operation, width, immediate, LDC_NO_NODE, LDC_NO_NODE);
}

LdcNodeId ldc_node_constant(LdcNodes *nodes, unsigned width, int64_t value)
{
    return ldc_node_leaf(nodes, LDC_OP_CONSTANT, width, ldc_sign_extend((uint64_t)value, width));
}

LdcNodeId ldc_node_opaque(LdcNodes *nodes, unsigned width)
{
    return ldc_node_leaf(nodes, LDC_OP_OPAQUE, width, 0);
}

static bool is_constant(const LdcNode *node, int64_t value)
{
    return node->operation == LDC_OP_CONSTANT && node->immediate == value;
}

static const LdcNode *without_casts(const LdcNodes *nodes, LdcNodeId id)
{
    const LdcNode *node = ldc_node(nodes, id);
    while (node->width >= 32 &&
           (node->operation == LDC_OP_TRUNCATE || node->operation == LDC_OP_SIGN_EXTEND ||
            node->operation == LDC_OP_ZERO_EXTEND))
        node = ldc_node(nodes, node->operands[0]);
    return node;
}

// Returns the dimension in which one node is `operation` and the other the groups' size, or -1.
static int64_t times_local_size(const LdcNodes *nodes, LdcNodeId left, LdcNodeId right,
                                LdcOperation operation)
{
    const LdcNode *a = without_casts(nodes, left), *b = without_casts(nodes, right);
    bool matches = (a->operation == operation && b->operation == LDC_OP_ENQUEUED_LOCAL_SIZE) ||
                   (b->operation == operation && a->operation == LDC_OP_ENQUEUED_LOCAL_SIZE);
    return matches && a->immediate == b->immediate ? a->immediate : -1;
}

// An id that was truncated to 32 bits counts as the id only if the sum is 32 bits wide, too.
static bool is_whole(const LdcNodes *nodes, LdcNodeId id)
{
    const LdcNode *node = ldc_node(nodes, id);
    return node->width == 32 || node == without_casts(nodes, id);
}

// group * size + local id is known even where the driver chooses the size.
static LdcNodeId fold_global_id(LdcNodes *nodes, LdcNodeId product_id, LdcNodeId local_id)
{
    const LdcNode *product = without_casts(nodes, product_id);
    const LdcNode *local = without_casts(nodes, local_id);
    if (product->operation != LDC_OP_MULTIPLY || local->operation != LDC_OP_LOCAL_ID ||
        times_local_size(nodes, product->operands[0], product->operands[1], LDC_OP_GROUP_ID) !=
            local->immediate ||
        !is_whole(nodes, product_id) || !is_whole(nodes, product->operands[0]))
        return LDC_NO_NODE;
    LdcNodeId id = ldc_node_leaf(nodes, LDC_OP_GLOBAL_ID, 64, local->immediate);
    LdcNodeId offset = ldc_node_leaf(nodes, LDC_OP_GLOBAL_OFFSET, 64, local->immediate);
    return ldc_node_resize(nodes, ldc_node_binary(nodes, LDC_OP_SUBTRACT, id, offset),
                           ldc_node(nodes, local_id)->width, false);
}

static LdcNodeId fold_sum(LdcNodes *nodes, LdcNodeId left, LdcNodeId right)
{
    const LdcNode *a = ldc_node(nodes, left), *b = ldc_node(nodes, right);
    if (is_constant(b, 0))
        return left;
    if (a->operation == LDC_OP_CONSTANT && b->operation == LDC_OP_CONSTANT)
        return ldc_node_constant(nodes, a->width,
                                 (int64_t)((uint64_t)a->immediate + (uint64_t)b->immediate));
    LdcNodeId id = fold_global_id(nodes, left, right);
    return id != LDC_NO_NODE ? id : fold_global_id(nodes, right, left);
}

static LdcNodeId fold_product(LdcNodes *nodes, LdcNodeId left, LdcNodeId right)
{
    const LdcNode *a = ldc_node(nodes, left), *b = ldc_node(nodes, right);
    if (is_constant(b, 1))
        return left;
    if (a->operation == LDC_OP_CONSTANT && b->operation == LDC_OP_CONSTANT)
        return ldc_node_constant(nodes, a->width,
                                 (int64_t)((uint64_t)a->immediate * (uint64_t)b->immediate));
    return LDC_NO_NODE;
}

LdcNodeId ldc_node_binary(LdcNodes *nodes, LdcOperation operation, LdcNodeId left, LdcNodeId right)
{
    bool commutes = operation == LDC_OP_ADD || operation == LDC_OP_MULTIPLY;
    if (commutes && ldc_node(nodes, right)->operation != LDC_OP_CONSTANT &&
        (ldc_node(nodes, left)->operation == LDC_OP_CONSTANT || left > right))
        return ldc_node_binary(nodes, operation, right, left);

    LdcNodeId folded = LDC_NO_NODE;
    if (commutes)
        folded = (operation == LDC_OP_ADD ? fold_sum : fold_product)(nodes, left, right);
    if (folded != LDC_NO_NODE)
        return folded;
    return ldc_node_apply(nodes, operation, ldc_node(nodes, left)->width, 0, left, right);
}

LdcNodeId ldc_node_with_constant(LdcNodes *nodes, LdcOperation operation, LdcNodeId left,
                                 int64_t right)
{
    LdcNodeId constant = ldc_node_constant(nodes, ldc_node(nodes, left)->width, right);
    return ldc_node_binary(nodes, operation, left, constant);
}

LdcNodeId ldc_node_compare(LdcNodes *nodes, LdcRelation relation, LdcNodeId left, int64_t right)
{
    LdcNodeId constant = ldc_node_constant(nodes, ldc_node(nodes, left)->width, right);
    return ldc_node_apply(nodes, LDC_OP_SIGNED_COMPARE, 1, relation, left, constant);
}

LdcNodeId ldc_node_select(LdcNodes *nodes, LdcNodeId condition, LdcNodeId if_true,
                          LdcNodeId if_false)
{
    if (if_true == if_false)
        return if_true;
    unsigned width = ldc_node(nodes, if_true)->width;
    return intern(nodes, (LdcNode){0, LDC_OP_SELECT, width, {if_true, if_false, condition}, 0});
}

LdcNodeId ldc_node_resize(LdcNodes *nodes, LdcNodeId value, unsigned width, bool is_signed)
{
    const LdcNode *node = ldc_node(nodes, value);
    if (node->width == width)
        return value;
    bool extended = node->operation == LDC_OP_SIGN_EXTEND || node->operation == LDC_OP_ZERO_EXTEND;
    if (node->operation == LDC_OP_CONSTANT && (is_signed || node->immediate >= 0))
        return ldc_node_constant(nodes, width, node->immediate);
    if (width < node->width && extended)
        return ldc_node_resize(nodes, node->operands[0], width,
                               node->operation == LDC_OP_SIGN_EXTEND);
    LdcOperation extension = is_signed ? LDC_OP_SIGN_EXTEND : LDC_OP_ZERO_EXTEND;
    return ldc_node_apply(nodes, width < node->width ? LDC_OP_TRUNCATE : extension, width, 0, value,
                          LDC_NO_NODE);
}

LdcNodeId ldc_node_negate_float(LdcNodes *nodes, LdcNodeId value)
{
    return ldc_node_binary(nodes, LDC_OP_SUBTRACT, ldc_node_constant(nodes, 64, -1), value);
}
