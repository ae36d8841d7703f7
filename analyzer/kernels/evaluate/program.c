// Builds a program from a slice, block by block.
#include "analyzer/kernels/evaluate/emitter.h"
#include "analyzer/kernels/graph.h"

// How many earlier accesses at the same offset are compared with an access.
enum { EARLIER_ACCESSES_COMPARED = 32 };

typedef struct {
    const LdcKernelSlice *slice;
    const LdcControlFlow *flow;
    const LdcBlockLayout *layout;
    LdcProgram *program;
    LdcEmitter *emitter;
    int *phi_nodes;   // by phi
    int *phi_of;      // by node
    int *last_at;     // by offset node: the latest access there
    int *earlier;     // by access: the one before it at the same offset
    int *deepest_phi; // by node: the latest place of a phi that it depends on
} Builder;

static int length(const GArray *array)
{
    return (int)array->len;
}

static int place_of_phi(const Builder *builder, int node)
{
    const LdcSliceNode *phi = &builder->slice->nodes[node];
    return phi->operation == LDC_OP_PHI && builder->flow->needed[node]
               ? builder->layout->place_of[phi->immediate]
               : LDC_NONE;
}

// The phis of one block get consecutive numbers.
static void number_phis(Builder *builder)
{
    LdcProgram *program = builder->program;
    const LdcKernelSlice *slice = builder->slice;
    for (int node = 0; node < slice->node_count; node++) {
        int place = builder->deepest_phi[node] = place_of_phi(builder, node);
        if (place != LDC_NONE)
            program->blocks[place].phis.end++;
        for (int i = 0; i < 3 && slice->nodes[node].operands[i] != LDC_NONE; i++)
            builder->deepest_phi[node] = MAX(builder->deepest_phi[node],
                                             builder->deepest_phi[slice->nodes[node].operands[i]]);
    }
    for (int place = 0; place < program->block_count; place++) {
        int count = program->blocks[place].phis.end;
        program->blocks[place].phis =
            (LdcIndexRange){program->register_count, program->register_count};
        program->register_count += count;
    }
    g_array_set_size(program->phis, (unsigned)program->register_count);
    for (int node = 0; node < slice->node_count; node++) {
        int place = place_of_phi(builder, node);
        if (place == LDC_NONE)
            continue;
        int phi = program->blocks[place].phis.end++;
        builder->phi_nodes[phi] = node;
        builder->phi_of[node] = builder->emitter->bindings[node].result = phi;
        g_array_index(program->phis, LdcPhi, phi) =
            (LdcPhi){slice->nodes[node].width, LDC_NONE, false};
    }
}

// Returns the node that a header's phi takes on every back edge, or LDC_NONE.
static int next_value(const Builder *builder, int header, int phi)
{
    const LdcPhiInput *inputs = builder->slice->inputs;
    int value = LDC_NONE;
    for (int i = builder->slice->nodes[phi].first_input; i != LDC_NONE; i = inputs[i].next_of_phi) {
        if (!ldc_block_layout_is_under(builder->layout, builder->layout->place_of[inputs[i].from],
                                       header))
            continue;
        if (value != LDC_NONE && value != inputs[i].value)
            return LDC_NONE;
        value = inputs[i].value;
    }
    return value;
}

static void find_step(Builder *builder, int header, int number)
{
    int phi = builder->phi_nodes[number], value = next_value(builder, header, phi);
    if (value == LDC_NONE)
        return;
    const LdcSliceNode *next = &builder->slice->nodes[value];
    bool subtracts = next->operation == LDC_OP_SUBTRACT;
    int side = next->operation == LDC_OP_ADD && next->operands[1] == phi;
    if ((!subtracts && next->operation != LDC_OP_ADD) || next->operands[side] != phi ||
        builder->deepest_phi[next->operands[1 - side]] >= header)
        return;
    LdcPhi *counter = &g_array_index(builder->program->phis, LdcPhi, number);
    counter->step = ldc_emitter_value(builder->emitter, next->operands[1 - side]);
    counter->subtracts = subtracts;
}

static bool always_precedes(const Builder *builder, const LdcSliceAccess *earlier_access,
                            const LdcSliceAccess *access)
{
    const LdcSliceNode *guard = &builder->slice->nodes[earlier_access->guard];
    const int *place_of = builder->layout->place_of;
    return earlier_access->parameter == access->parameter &&
           earlier_access->direction != access->direction && earlier_access->size == access->size &&
           !earlier_access->unused_parts &&
           !(earlier_access->flags &
             (LDC_ACCESS_DISCARDED | LDC_ACCESS_EARLY | LDC_ACCESS_IMAGE)) &&
           (earlier_access->guard == access->guard ||
            (guard->operation == LDC_OP_CONSTANT && guard->immediate != 0)) &&
           ldc_block_layout_is_under(builder->layout, place_of[access->block],
                                     place_of[earlier_access->block]);
}

static void add_access(Builder *builder, int index)
{
    const LdcSliceAccess *accesses = builder->slice->accesses;
    LdcSliceAccess access = accesses[index];
    int earlier_access = builder->earlier[index] = builder->last_at[access.offset];
    builder->last_at[access.offset] = index;
    for (int i = 0; earlier_access != LDC_NONE && i < EARLIER_ACCESSES_COMPARED;
         i++, earlier_access = builder->earlier[earlier_access])
        if (always_precedes(builder, &accesses[earlier_access], &access))
            access.flags |= access.direction == LDC_WRITE ? LDC_ACCESS_WRITE_AFTER_READ
                                                          : LDC_ACCESS_READ_AFTER_WRITE;
    access.guard = ldc_emitter_value(builder->emitter, access.guard);
    access.offset = ldc_emitter_value(builder->emitter, access.offset);
    access.size = ldc_emitter_value(builder->emitter, access.size);
    g_array_append_val(builder->program->accesses, access);
}

static void mark_live_out(Builder *builder, int from, int to)
{
    const LdcLayoutBlock *places = builder->layout->places;
    for (int loop = places[from].loop;
         loop != LDC_NONE && !ldc_block_layout_is_under(builder->layout, to, loop);
         loop = places[places[loop].parent].loop)
        builder->program->blocks[loop].has_live_out = true;
}

static LdcEdge build_edge(Builder *builder, int from, int target_block)
{
    if (target_block == LDC_NONE)
        return (LdcEdge){.target = LDC_NONE};
    LdcProgram *program = builder->program;
    LdcEdge edge = {.target = builder->layout->place_of[target_block],
                    .instructions.begin = length(program->instructions),
                    .moves.begin = length(program->moves)};
    LdcIndexRange phis = program->blocks[edge.target].phis;
    unsigned mark = builder->emitter->undo_log->len;
    if (phis.begin < phis.end) {
        ldc_emitter_assume_edge(builder->emitter, from, edge.target);
        mark_live_out(builder, from, edge.target);
    }
    const LdcPhiInput *inputs = builder->slice->inputs;
    for (int i = builder->flow->blocks[builder->layout->places[from].block].first_input;
         i != LDC_NONE; i = inputs[i].next_of_block) {
        int phi = builder->phi_of[inputs[i].phi];
        if (phi < phis.begin || phi >= phis.end)
            continue;
        LdcMove move = {phi, ldc_emitter_value(builder->emitter, inputs[i].value)};
        g_array_append_val(program->moves, move);
    }
    ldc_emitter_rewind(builder->emitter, mark);
    edge.instructions.end = length(program->instructions);
    edge.moves.end = length(program->moves);
    builder->emitter->failed |= edge.moves.end - edge.moves.begin != phis.end - phis.begin;
    return edge;
}

static void build_block(Builder *builder, int index)
{
    LdcProgram *program = builder->program;
    const LdcLayoutBlock *place = &builder->layout->places[index];
    const LdcSliceBlock *source = &builder->flow->blocks[place->block];
    LdcBlock *block = &program->blocks[index];
    block->parent = place->parent;
    block->end = place->end;
    block->is_loop = place->loop == index;

    block->setup.begin = length(program->instructions);
    for (int phi = block->phis.begin; block->is_loop && phi < block->phis.end; phi++)
        find_step(builder, index, phi);
    block->setup.end = block->instructions.begin = length(program->instructions);
    ldc_emitter_assume_entry(builder->emitter, index);

    block->accesses.begin = length(program->accesses);
    const LdcSliceAccess *accesses = builder->slice->accesses;
    for (int i = source->first_access; i != LDC_NONE; i = accesses[i].next_of_block)
        if (ldc_flow_keeps(builder->flow, &accesses[i]))
            add_access(builder, i);
    block->accesses.end = length(program->accesses);
    block->condition = source->condition == LDC_NONE
                           ? LDC_NONE
                           : ldc_emitter_value(builder->emitter, source->condition);
    block->instructions.end = length(program->instructions);
    for (int i = 0; i < 2; i++)
        block->edges[i] = build_edge(builder, index, source->next[i]);
}

static bool build(LdcProgram *program, const LdcControlFlow *flow, const LdcBlockLayout *layout,
                  int room)
{
    const LdcKernelSlice *slice = flow->slice;
    g_auto(LdcEmitter) emitter;
    ldc_emitter_init(&emitter, flow, layout, program, room);
    g_autofree int *phi_nodes = ldc_indices_new(slice->node_count);
    g_autofree int *phi_of = ldc_indices_new(slice->node_count);
    g_autofree int *last_at = ldc_indices_new(slice->node_count);
    g_autofree int *earlier = ldc_indices_new(slice->access_count);
    g_autofree int *deepest_phi = ldc_indices_new(slice->node_count);
    Builder builder = {slice,     flow,   layout,  program, &emitter,
                       phi_nodes, phi_of, last_at, earlier, deepest_phi};
    number_phis(&builder);

    // What a block has computed and learnt holds in its subtree.
    g_autofree unsigned *marks = g_new0(unsigned, (size_t)layout->count);
    for (int place = 0; place < layout->count && !emitter.failed; place++) {
        ldc_emitter_rewind(&emitter, marks[layout->places[place].parent]);
        build_block(&builder, place);
        marks[place] = emitter.undo_log->len;
    }
    return !emitter.failed;
}

LdcProgram *ldc_program_new(const LdcKernelSlice *slice, size_t parameter, LdcRowSelection rows,
                            int room)
{
    g_auto(LdcControlFlow) flow;
    ldc_flow_init(&flow, slice, parameter, rows);
    g_auto(LdcBlockLayout) layout;
    if (!ldc_block_layout_init(&layout, &flow) || layout.count > room)
        return NULL;
    LdcProgram *program = g_new(LdcProgram, 1);
    *program = (LdcProgram){
        .constants = g_array_new(false, false, sizeof(LdcInstruction)),
        .uniforms = g_array_new(false, false, sizeof(LdcInstruction)),
        .instructions = g_array_new(false, false, sizeof(LdcInstruction)),
        .phis = g_array_new(false, true, sizeof(LdcPhi)),
        .moves = g_array_new(false, false, sizeof(LdcMove)),
        .accesses = g_array_new(false, false, sizeof(LdcSliceAccess)),
        .inputs = g_array_new(false, false, sizeof(LdcInput)),
        .blocks = g_new0(LdcBlock, (size_t)layout.count),
        .block_count = layout.count,
    };
    if (!build(program, &flow, &layout, room))
        g_clear_pointer(&program, ldc_program_free);
    return program;
}

void ldc_program_free(LdcProgram *program)
{
    if (!program)
        return;
    GArray *arrays[] = {program->constants, program->uniforms, program->instructions, program->phis,
                        program->moves,     program->accesses, program->inputs};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    g_free(program->blocks);
    g_free(program);
}

size_t ldc_program_word_count(const LdcProgram *program)
{
    return LDC_WORD_INPUTS + program->inputs->len + (program->inputs->len + 63) / 64;
}

static uint64_t read_bytes(const uint8_t *bytes, uint32_t size)
{
    uint32_t common;
    if (size == sizeof common) {
        memcpy(&common, bytes, sizeof common);
        return GUINT32_FROM_LE(common);
    }
    uint64_t word = 0;
    for (uint32_t i = 0; i < size; i++)
        word |= (uint64_t)bytes[i] << 8 * i;
    return word;
}

void ldc_program_read_launch(const LdcProgram *program, const LdcInvocation *invocation,
                             uint64_t *words)
{
    const LdcGrid *grid = &invocation->grid;
    words[LDC_WORD_DIMENSIONS] = grid->dimensions;
    for (unsigned i = 0; i < 3; i++) {
        bool used = i < grid->dimensions;
        words[LDC_WORD_GLOBAL + i] = used ? grid->global[i] : 1;
        words[LDC_WORD_OFFSET + i] = used ? grid->offset[i] : 0;
        words[LDC_WORD_LOCAL + i] = used ? grid->local[i] : 1;
    }
    uint64_t *values = words + LDC_WORD_INPUTS, *unknown = values + program->inputs->len;
    for (unsigned i = 0; i < program->inputs->len; i++) {
        const LdcInput *input = &g_array_index(program->inputs, LdcInput, i);
        const LdcArgumentValue *argument = &invocation->arguments[input->parameter];
        if (i % 64 == 0)
            unknown[i / 64] = 0;
        if (input->size == 0) {
            values[i] = argument->is_null;
        } else if (argument->bytes && (size_t)input->offset + input->size <= argument->size) {
            values[i] = read_bytes(argument->bytes + input->offset, input->size);
        } else {
            values[i] = 0;
            unknown[i / 64] |= UINT64_C(1) << i % 64;
        }
    }
}
