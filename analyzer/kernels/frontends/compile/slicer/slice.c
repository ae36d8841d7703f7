// Reduces a kernel to its accesses, its branches, and the operations that decide them.
#include "analyzer/kernels/frontends/compile/slicer/ir.h"
#include "analyzer/kernels/frontends/compile/slicer/slicer.h"
#include "analyzer/kernels/frontends/compile/slicer/uses.h"
#include "analyzer/kernels/limits.h"

int ldc_slicer_block_number(const LdcSlicer *slicer, LLVMBasicBlockRef block)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(slicer->block_numbers, block)) - 1;
}

static void add_block(LdcSlicer *slicer, LLVMBasicBlockRef block)
{
    if (ldc_slicer_block_number(slicer, block) >= 0)
        return;
    g_ptr_array_add(slicer->blocks, block);
    g_hash_table_insert(slicer->block_numbers, block, GUINT_TO_POINTER(slicer->blocks->len));
}

static bool has_uniform_groups(LLVMValueRef kernel)
{
    LLVMAttributeRef attribute = ldc_ir_uniform_groups_attribute(kernel);
    unsigned length = 0;
    const char *value = attribute ? LLVMGetStringAttributeValue(attribute, &length) : NULL;
    // From LLVM 23 on it has no value, and is absent where it would be "false".
    return attribute && (length == 0 || value[0] == 't');
}

static void slicer_init(LdcSlicer *slicer, const LdcLanguage *language, LLVMValueRef kernel)
{
    *slicer = (LdcSlicer){
        .language = language,
        .kernel = kernel,
        .layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(kernel)),
        .uniform_groups = has_uniform_groups(kernel),
        .blocks = g_ptr_array_new(),
        .block_numbers = g_hash_table_new(NULL, NULL),
        .translations = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .phis = g_array_new(false, false, sizeof(LdcOpenPhi)),
        .origins = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
        .used_lanes = g_hash_table_new(NULL, NULL),
        .constant_nans = g_hash_table_new(NULL, NULL),
        .nan_nodes = g_hash_table_new(NULL, NULL),
        .accesses = g_array_new(false, false, sizeof(int64_t)),
        .accessed = g_array_new(false, false, sizeof(LdcAccessedObject)),
        .lost = g_new0(bool, LLVMCountParams(kernel) + 1),
    };
    ldc_nodes_init(&slicer->nodes);
    add_block(slicer, LLVMGetEntryBasicBlock(kernel));
    for (unsigned i = 0; i < slicer->blocks->len; i++) {
        LLVMValueRef end = LLVMGetBasicBlockTerminator(slicer->blocks->pdata[i]);
        for (unsigned j = 0; j < LLVMGetNumSuccessors(end); j++)
            add_block(slicer, LLVMGetSuccessor(end, j));
    }
}

static void slicer_clear(LdcSlicer *slicer)
{
    g_ptr_array_unref(slicer->blocks);
    g_hash_table_unref(slicer->block_numbers);
    ldc_nodes_clear(&slicer->nodes);
    g_hash_table_unref(slicer->translations);
    g_array_unref(slicer->phis);
    g_hash_table_unref(slicer->origins);
    g_clear_pointer(&slicer->data, g_hash_table_unref);
    g_hash_table_unref(slicer->used_lanes);
    g_hash_table_unref(slicer->constant_nans);
    g_hash_table_unref(slicer->nan_nodes);
    g_array_unref(slicer->accesses);
    g_array_unref(slicer->accessed);
    g_free(slicer->lost);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LdcSlicer, slicer_clear)

static void append_row(json_object *list, const int64_t *row, size_t count)
{
    for (size_t i = 0; i < count; i++)
        json_object_array_add(list, json_object_new_int64(row[i]));
}

static bool write_blocks(LdcSlicer *slicer, json_object *list)
{
    for (unsigned i = 0; i < slicer->blocks->len; i++) {
        LLVMValueRef end = LLVMGetBasicBlockTerminator(slicer->blocks->pdata[i]);
        unsigned count = LLVMGetNumSuccessors(end);
        if (count > 0 && !ldc_ir_is_branch(end))
            return false;
        int64_t row[LDC_BLOCK_COLUMNS] = {-1, -1, -1};
        for (unsigned j = 0; j < count; j++)
            row[1 + j] = ldc_slicer_block_number(slicer, LLVMGetSuccessor(end, j));
        if (row[1] == row[2])
            row[2] = -1;
        if (row[2] >= 0)
            row[0] = ldc_slicer_value(slicer, LLVMGetCondition(end), 0);
        append_row(list, row, G_N_ELEMENTS(row));
    }
    return true;
}

// Translating an input may open further phis.
static bool write_phi_inputs(LdcSlicer *slicer, json_object *list)
{
    for (unsigned i = 0; i < slicer->phis->len; i++) {
        LdcOpenPhi open = g_array_index(slicer->phis, LdcOpenPhi, i);
        for (unsigned j = 0; j < LLVMCountIncoming(open.phi); j++) {
            int from = ldc_slicer_block_number(slicer, LLVMGetIncomingBlock(open.phi, j));
            if (from < 0)
                continue;
            LLVMValueRef input = LLVMGetIncomingValue(open.phi, j);
            LdcNodeId value = open.is_of_nan ? ldc_slicer_holds_constant_nan(slicer, input)
                                             : ldc_slicer_value(slicer, input, open.lane);
            append_row(list, (int64_t[]){open.node, from, value}, LDC_INPUT_COLUMNS);
        }
        if (json_object_array_length(list) / LDC_INPUT_COLUMNS > LDC_LIMIT_NODES)
            return false;
    }
    return true;
}

static bool is_too_large(const LdcSlicer *slicer)
{
    return slicer->nodes.list->len > LDC_LIMIT_NODES ||
           slicer->accesses->len / LDC_ACCESS_COLUMNS > LDC_LIMIT_NODES;
}

static json_object *write_slice(LdcSlicer *slicer)
{
    g_autoptr(json_object) slice = json_object_new_object();
    ldc_slicer_find_accesses(slicer);
    if (is_too_large(slicer))
        return NULL;
    ldc_slicer_describe_stored_values(slicer);
    if (slicer->has_details)
        ldc_slicer_add_constant_stores(slicer);
    if (!write_blocks(slicer, ldc_json_add_array(slice, "blocks")) ||
        !write_phi_inputs(slicer, ldc_json_add_array(slice, "inputs")) || is_too_large(slicer))
        return NULL;

    append_row(ldc_json_add_array(slice, "accesses"), (int64_t *)slicer->accesses->data,
               slicer->accesses->len);
    json_object *nodes = ldc_json_add_array(slice, "nodes");
    for (unsigned i = 0; i < slicer->nodes.list->len; i++) {
        const LdcNode *node = slicer->nodes.list->pdata[i];
        int64_t row[LDC_NODE_COLUMNS] = {node->operation,   node->width,       node->immediate,
                                         node->operands[0], node->operands[1], node->operands[2]};
        append_row(nodes, row, G_N_ELEMENTS(row));
    }
    json_object *lost = ldc_json_add_array(slice, "lost");
    for (unsigned i = 0; i < LLVMCountParams(slicer->kernel); i++)
        if (slicer->lost[i])
            append_row(lost, (int64_t[]){i}, 1);
    ldc_json_set_flag(slice, "follows_stored_pointers", slicer->follows_stored_pointers);
    ldc_json_set_flag(slice, "reads_variables", slicer->reads_variables);
    return g_steal_pointer(&slice);
}

// NULL for a kernel that is too large.
static LdcUses *find_uses(const LdcLanguage *language, LLVMValueRef kernel)
{
    g_auto(LdcSlicer) slicer;
    slicer_init(&slicer, language, kernel);
    return slicer.blocks->len <= LDC_LIMIT_BLOCKS ? ldc_uses_new(&slicer) : NULL;
}

static json_object *try_slice(const LdcLanguage *language, LLVMValueRef kernel, const LdcUses *uses,
                              bool has_details)
{
    g_auto(LdcSlicer) slicer;
    slicer_init(&slicer, language, kernel);
    slicer.uses = uses;
    slicer.has_details = has_details;
    return write_slice(&slicer);
}

void ldc_slice_describe(const LdcLanguage *language, LLVMValueRef kernel, json_object *description)
{
    LdcUses *uses = find_uses(language, kernel);
    json_object *slice = uses ? try_slice(language, kernel, uses, true) : NULL;
    if (uses && !slice)
        slice = try_slice(language, kernel, uses, false);
    g_clear_pointer(&uses, ldc_uses_free);
    if (slice)
        json_object_object_add(description, "slice", slice);
    else
        ldc_json_set_string(description, "unanalyzed", "it is too large to analyze; split it");
}
