// Reads a slice from the helper's reply, and checks all that evaluating it relies on.
#include "analyzer/kernels/frontends/reply.h"

#include "analyzer/kernels/evaluate/interval.h"
#include "analyzer/kernels/limits.h"

typedef struct {
    const LdcKernelCode *kernel;
    LdcKernelSlice *slice;
} Reader;

typedef bool RowReader(const Reader *reader, int index, const int64_t *row);

static bool is_index(int64_t value, int64_t count)
{
    return value >= 0 && value < count;
}

static bool is_node(const LdcKernelSlice *slice, int64_t node, unsigned width)
{
    return is_index(node, slice->node_count) && slice->nodes[node].width == width;
}

static bool has_valid_immediate(const Reader *reader, const LdcSliceNode *node)
{
    int64_t immediate = node->immediate, parameters = (int64_t)reader->kernel->parameter_count;
    LdcOperation operation = node->operation;
    if (operation == LDC_OP_ARGUMENT)
        return is_index(immediate % LDC_ARGUMENT_OFFSET_UNIT, parameters) &&
               is_index(immediate / LDC_ARGUMENT_OFFSET_UNIT, UINT32_MAX) && node->width % 8 == 0;
    if (operation == LDC_OP_IS_NULL)
        return is_index(immediate, parameters);
    if (operation >= LDC_OP_DIMENSIONS && operation <= LDC_OP_GROUP_ID)
        return is_index(immediate, 3) && node->width == 64;
    if (operation == LDC_OP_PHI)
        return is_index(immediate, reader->slice->block_count);
    if (operation >= LDC_OP_FLOAT_FROM_BITS && operation <= LDC_OP_FLOAT_FLOOR)
        return (immediate == 16 || immediate == 32 || immediate == 64) && node->width == 64;
    return true;
}

static bool read_node(const Reader *reader, int index, const int64_t *row)
{
    if (!is_index(row[0], LDC_OP_ASSUME_SIGNED) || row[1] < 1 || row[1] > 64)
        return false;
    LdcSliceNode *nodes = reader->slice->nodes, *node = &nodes[index];
    const LdcOperator *rule = &ldc_operators[row[0]];
    *node = (LdcSliceNode){.operation = (LdcOperation)row[0],
                           .width = (unsigned)row[1],
                           .immediate = row[2],
                           .first_input = LDC_NONE,
                           .uniform = row[0] < LDC_OP_LOCAL_SIZE || rule->operand_count > 0};
    for (unsigned i = 0; i < G_N_ELEMENTS(node->operands); i++) {
        node->operands[i] = LDC_NONE;
        if (i >= rule->operand_count)
            continue;
        if (!is_index(row[3 + i], index))
            return false;
        node->operands[i] = (int)row[3 + i];
        const LdcSliceNode *operand = &nodes[node->operands[i]];
        if (i < rule->same_width_count && operand->width != node->width)
            return false;
        node->uniform &= operand->uniform;
        node->depth = MAX(node->depth, operand->depth + 1);
    }
    return node->depth <= LDC_LIMIT_EXPRESSION_DEPTH && has_valid_immediate(reader, node);
}

static bool read_block(const Reader *reader, int index, const int64_t *row)
{
    const LdcKernelSlice *slice = reader->slice;
    slice->blocks[index] =
        (LdcSliceBlock){(int)row[0], {(int)row[1], (int)row[2]}, LDC_NONE, LDC_NONE};
    for (int i = 1; i <= 2; i++)
        if (row[i] != LDC_NONE && (row[i] == 0 || !is_index(row[i], slice->block_count)))
            return false;
    if (row[2] == LDC_NONE)
        return row[0] == LDC_NONE;
    return is_node(slice, row[0], 1) && row[1] != LDC_NONE && row[1] != row[2];
}

static bool read_input(const Reader *reader, int index, const int64_t *row)
{
    const LdcKernelSlice *slice = reader->slice;
    if (!is_index(row[0], slice->node_count) || !is_index(row[1], slice->block_count))
        return false;
    LdcSliceNode *phi = &slice->nodes[row[0]];
    LdcSliceBlock *from = &slice->blocks[row[1]];
    slice->inputs[index] =
        (LdcPhiInput){(int)row[0], (int)row[1], (int)row[2], phi->first_input, from->first_input};
    phi->first_input = from->first_input = index;
    return phi->operation == LDC_OP_PHI && is_node(slice, row[2], phi->width) &&
           (from->next[0] == phi->immediate || from->next[1] == phi->immediate);
}

static bool read_access(const Reader *reader, int index, const int64_t *row)
{
    const LdcKernelSlice *slice = reader->slice;
    slice->accesses[index] =
        (LdcSliceAccess){.block = (int)row[LDC_COLUMN_BLOCK],
                         .parameter = (unsigned)row[LDC_COLUMN_PARAMETER],
                         .direction = row[LDC_COLUMN_DIRECTION] ? LDC_WRITE : LDC_READ,
                         .flags = (unsigned)row[LDC_COLUMN_FLAGS],
                         .guard = (int)row[LDC_COLUMN_GUARD],
                         .offset = (int)row[LDC_COLUMN_OFFSET],
                         .size = (int)row[LDC_COLUMN_SIZE],
                         .file = (unsigned)row[LDC_COLUMN_FILE],
                         .line = (unsigned)row[LDC_COLUMN_LINE],
                         .unused_parts = (unsigned)row[LDC_COLUMN_UNUSED_PARTS],
                         .unsure_parts = (unsigned)row[LDC_COLUMN_UNSURE_PARTS],
                         .traits = (unsigned)row[LDC_COLUMN_TRAITS],
                         .row = index,
                         .previous = (int)row[LDC_COLUMN_PREVIOUS]};
    return is_index(row[LDC_COLUMN_BLOCK], slice->block_count) &&
           is_index(row[LDC_COLUMN_PARAMETER], (int64_t)reader->kernel->parameter_count) &&
           is_index(row[LDC_COLUMN_FLAGS], LDC_ACCESS_WRITE_AFTER_READ) &&
           is_node(slice, row[LDC_COLUMN_GUARD], 1) && is_node(slice, row[LDC_COLUMN_OFFSET], 64) &&
           is_node(slice, row[LDC_COLUMN_SIZE], 64) &&
           is_index(row[LDC_COLUMN_PREVIOUS], index + 1) &&
           is_index(row[LDC_COLUMN_FILE], reader->kernel->code->files->len);
}

static bool read_lost(const Reader *reader, int index, const int64_t *row)
{
    (void)index;
    if (!is_index(row[0], (int64_t)reader->kernel->parameter_count))
        return false;
    reader->slice->lost[row[0]] = true;
    return true;
}

static const struct {
    const char *key;
    size_t columns, limit;
    RowReader *read;
} tables[] = {
    {"nodes", LDC_NODE_COLUMNS, LDC_LIMIT_NODES, read_node},
    {"blocks", LDC_BLOCK_COLUMNS, LDC_LIMIT_BLOCKS, read_block},
    {"inputs", LDC_INPUT_COLUMNS, LDC_LIMIT_NODES, read_input},
    {"accesses", LDC_ACCESS_COLUMNS, LDC_LIMIT_NODES, read_access},
    {"lost", 1, LDC_LIMIT_PARAMETERS, read_lost},
};

static bool read_rows(const Reader *reader, json_object *list, size_t table, size_t count)
{
    size_t columns = tables[table].columns;
    for (size_t i = 0; i < count; i++) {
        int64_t row[LDC_ACCESS_COLUMNS];
        for (size_t column = 0; column < columns; column++) {
            json_object *cell = json_object_array_get_idx(list, i * columns + column);
            if (!json_object_is_type(cell, json_type_int))
                return false;
            row[column] = json_object_get_int64(cell);
        }
        if (!tables[table].read(reader, (int)i, row))
            return false;
    }
    return true;
}

LdcKernelSlice *ldc_slice_read(const LdcKernelCode *kernel, json_object *description)
{
    json_object *lists[G_N_ELEMENTS(tables)];
    size_t counts[G_N_ELEMENTS(tables)];
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        size_t length;
        lists[i] = ldc_json_array(description, tables[i].key, &length);
        counts[i] = length / tables[i].columns;
        if (!lists[i] || length % tables[i].columns != 0 || counts[i] > tables[i].limit)
            return NULL;
    }
    LdcKernelSlice *slice = ldc_code_allocate(kernel->code, 1, sizeof *slice);
    *slice = (LdcKernelSlice){
        .nodes = ldc_code_allocate(kernel->code, counts[0], sizeof(LdcSliceNode)),
        .node_count = (int)counts[0],
        .blocks = ldc_code_allocate(kernel->code, counts[1], sizeof(LdcSliceBlock)),
        .block_count = (int)counts[1],
        .inputs = ldc_code_allocate(kernel->code, counts[2], sizeof(LdcPhiInput)),
        .input_count = (int)counts[2],
        .accesses = ldc_code_allocate(kernel->code, counts[3], sizeof(LdcSliceAccess)),
        .access_count = (int)counts[3],
        .lost = ldc_code_allocate(kernel->code, kernel->parameter_count, sizeof(bool)),
        .has_steps = ldc_code_allocate(kernel->code, kernel->parameter_count, sizeof(bool)),
        .reads_variables = ldc_json_flag(description, "reads_variables"),
        .follows_stored_pointers = ldc_json_flag(description, "follows_stored_pointers"),
        .fences_device = ldc_json_flag(description, "fences_device"),
        .fences_system = ldc_json_flag(description, "fences_system"),
        .traps = ldc_json_flag(description, "traps"),
        .triggers = ldc_json_flag(description, "triggers"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        if (!read_rows(&(Reader){kernel, slice}, lists[i], i, counts[i]))
            return NULL;
    for (int i = slice->access_count - 1; i >= 0; i--) {
        LdcSliceBlock *block = &slice->blocks[slice->accesses[i].block];
        slice->accesses[i].next_of_block = block->first_access;
        block->first_access = i;
        slice->has_steps[slice->accesses[i].parameter] |=
            slice->accesses[i].flags & LDC_ACCESS_STEP;
        slice->has_constant_stores |= slice->accesses[i].flags & LDC_ACCESS_OF_CONSTANT;
    }
    return slice->block_count > 0 ? slice : NULL;
}
