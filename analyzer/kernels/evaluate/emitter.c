// Emits instructions for nodes, and for what branches tell about them.
#include "analyzer/kernels/evaluate/emitter.h"

#include "analyzer/kernels/graph.h"

enum { FACTS_OF_A_BRANCH = 48, VISITS_FOR_EACH_REGISTER = 32 };

typedef struct {
    int node;
    LdcNodeRegister binding;
} UndoEntry;

void ldc_emitter_init(LdcEmitter *emitter, const LdcControlFlow *flow, const LdcBlockLayout *layout,
                      LdcProgram *program, int room)
{
    int count = flow->slice->node_count;
    *emitter = (LdcEmitter){.flow = flow,
                            .layout = layout,
                            .program = program,
                            .bindings = g_new0(LdcNodeRegister, (size_t)count + 1),
                            .undo_log = g_array_new(false, false, sizeof(UndoEntry)),
                            .checked = ldc_indices_new(count),
                            .room = room,
                            .work = room * VISITS_FOR_EACH_REGISTER};
    for (int i = 0; i < count; i++)
        emitter->bindings[i].result = LDC_NONE;
}

void ldc_emitter_clear(LdcEmitter *emitter)
{
    g_free(emitter->bindings);
    g_array_unref(emitter->undo_log);
    g_free(emitter->checked);
}

static const LdcSliceNode *node_at(const LdcEmitter *emitter, int node)
{
    return &emitter->flow->slice->nodes[node];
}

static int append(LdcEmitter *emitter, GArray *list, LdcInstruction instruction)
{
    emitter->failed |= emitter->program->register_count >= emitter->room;
    instruction.result = emitter->program->register_count++;
    g_array_append_val(list, instruction);
    return instruction.result;
}

static int emit(LdcEmitter *emitter, LdcOperation operation, unsigned width, int64_t immediate,
                int first, int second, int third)
{
    return append(
        emitter, emitter->program->instructions,
        (LdcInstruction){immediate, 0, {first, second, third}, (uint8_t)operation, (uint8_t)width});
}

static void bind(LdcEmitter *emitter, int node, LdcNodeRegister binding)
{
    UndoEntry entry = {node, emitter->bindings[node]};
    g_array_append_val(emitter->undo_log, entry);
    emitter->bindings[node] = binding;
}

void ldc_emitter_rewind(LdcEmitter *emitter, unsigned length)
{
    for (unsigned i = emitter->undo_log->len; i-- > length;) {
        const UndoEntry *entry = &g_array_index(emitter->undo_log, UndoEntry, i);
        emitter->bindings[entry->node] = entry->binding;
    }
    g_array_set_size(emitter->undo_log, length);
    emitter->epoch++;
}

static int emit_uniform(LdcEmitter *emitter, const LdcSliceNode *node, const int *operands)
{
    LdcProgram *program = emitter->program;
    LdcInstruction instruction = {node->immediate,
                                  0,
                                  {operands[0], operands[1], operands[2]},
                                  (uint8_t)node->operation,
                                  (uint8_t)node->width};
    if (node->operation == LDC_OP_ARGUMENT || node->operation == LDC_OP_IS_NULL) {
        LdcInput input = {(uint32_t)(node->immediate % LDC_ARGUMENT_OFFSET_UNIT),
                          (uint32_t)(node->immediate / LDC_ARGUMENT_OFFSET_UNIT),
                          node->operation == LDC_OP_ARGUMENT ? node->width / 8 : 0};
        instruction.immediate = program->inputs->len;
        g_array_append_val(program->inputs, input);
    }
    return append(emitter,
                  node->operation == LDC_OP_CONSTANT ? program->constants : program->uniforms,
                  instruction);
}

static void read_operands(LdcEmitter *emitter, const LdcSliceNode *node, int *registers)
{
    for (size_t i = 0; i < G_N_ELEMENTS(node->operands); i++)
        registers[i] =
            node->operands[i] == LDC_NONE ? 0 : ldc_emitter_value(emitter, node->operands[i]);
}

int ldc_emitter_value(LdcEmitter *emitter, int id)
{
    const LdcSliceNode *node = node_at(emitter, id);
    LdcNodeRegister old = emitter->bindings[id];
    emitter->failed |= --emitter->work < 0 || (node->operation == LDC_OP_PHI && old.result < 0);
    if (emitter->failed)
        return 0;
    if (old.result != LDC_NONE && (node->uniform || emitter->checked[id] == emitter->epoch))
        return old.result;

    LdcNodeRegister binding = {.narrowed = old.narrowed};
    read_operands(emitter, node, binding.operands);
    if (node->uniform)
        return emitter->bindings[id].result = emit_uniform(emitter, node, binding.operands);
    emitter->checked[id] = emitter->epoch;
    if (old.result != LDC_NONE && memcmp(old.operands, binding.operands, sizeof old.operands) == 0)
        return old.result;

    if (node->operation >= LDC_OP_LOCAL_SIZE && node->operation <= LDC_OP_GROUP_ID)
        emitter->program->uses_dimension[node->immediate] = true;
    binding.result = emit(emitter, node->operation, node->width, node->immediate,
                          binding.operands[0], binding.operands[1], binding.operands[2]);
    if (old.narrowed)
        binding.result =
            emit(emitter, LDC_OP_ASSUME_EQUAL, node->width, 0, binding.result, old.result, 0);
    bind(emitter, id, binding);
    return binding.result;
}

// Returns a narrower register for a node's one varying operand, given one for the node.
static int invert(LdcEmitter *emitter, const LdcSliceNode *node, int side, int result)
{
    unsigned width = node_at(emitter, node->operands[side])->width;
    int registers[3];
    read_operands(emitter, node, registers);
    int varying = registers[side], other = registers[1 - side], implied;
    switch (node->operation) {
    case LDC_OP_TRUNCATE:
        return emit(emitter, LDC_OP_ASSUME_TRUNCATED, width, 0, varying, result, 0);
    case LDC_OP_MULTIPLY:
        return emit(emitter, LDC_OP_ASSUME_PRODUCT, width, 0, varying, result, other);
    case LDC_OP_SIGN_EXTEND:
    case LDC_OP_ZERO_EXTEND:
        implied = emit(emitter, LDC_OP_TRUNCATE, width, 0, result, 0, 0);
        break;
    case LDC_OP_ADD:
        implied = emit(emitter, LDC_OP_SUBTRACT, width, 0, result, other, 0);
        break;
    case LDC_OP_SUBTRACT:
        implied = side == 0 ? emit(emitter, LDC_OP_ADD, width, 0, result, other, 0)
                            : emit(emitter, LDC_OP_SUBTRACT, width, 0, other, result, 0);
        break;
    default:
        return LDC_NONE;
    }
    return emit(emitter, LDC_OP_ASSUME_EQUAL, width, 0, varying, implied, 0);
}

static bool varies(const LdcEmitter *emitter, int node)
{
    return node != LDC_NONE && !node_at(emitter, node)->uniform;
}

static void narrow(LdcEmitter *emitter, int id, int result)
{
    const LdcSliceNode *node = node_at(emitter, id);
    bool first = varies(emitter, node->operands[0]), second = varies(emitter, node->operands[1]);
    if (first != second && --emitter->facts >= 0) {
        int operand = invert(emitter, node, second, result);
        if (operand != LDC_NONE)
            narrow(emitter, node->operands[second], operand);
    }
    LdcNodeRegister binding = {.result = result, .narrowed = true};
    read_operands(emitter, node, binding.operands);
    bind(emitter, id, binding);
    emitter->epoch++;
}

static void assume(LdcEmitter *emitter, int id, bool nonzero);

static bool is_zero(const LdcSliceNode *node)
{
    return node->operation == LDC_OP_CONSTANT && node->immediate == 0;
}

static void assume_comparison(LdcEmitter *emitter, const LdcSliceNode *node, bool holds)
{
    bool floats = node->operation == LDC_OP_FLOAT_COMPARE;
    int64_t all = LDC_LESS | LDC_EQUAL | LDC_GREATER | (floats ? LDC_UNORDERED : 0);
    int64_t relation = (holds ? node->immediate : ~node->immediate) & all;
    if (!floats && is_zero(node_at(emitter, node->operands[1])) &&
        (relation == LDC_EQUAL || !(relation & LDC_EQUAL)))
        assume(emitter, node->operands[0], relation != LDC_EQUAL);

    LdcOperation operation = LDC_OP_ASSUME_SIGNED + (node->operation - LDC_OP_SIGNED_COMPARE);
    for (int side = 0; side < 2; side++) {
        int id = node->operands[side], registers[3];
        if (varies(emitter, id)) {
            read_operands(emitter, node, registers);
            narrow(emitter, id,
                   emit(emitter, operation, node_at(emitter, id)->width, relation, registers[side],
                        registers[1 - side], 0));
        }
        if (!(relation & LDC_LESS) != !(relation & LDC_GREATER))
            relation ^= LDC_LESS | LDC_GREATER;
    }
}

static void assume_edge(LdcEmitter *emitter, int from, int to)
{
    const LdcLayoutBlock *places = emitter->layout->places;
    const LdcSliceBlock *branch = &emitter->flow->blocks[places[from].block];
    if (branch->condition != LDC_NONE)
        assume(emitter, branch->condition, branch->next[0] == places[to].block);
}

static void assume_entry(LdcEmitter *emitter, int place)
{
    const LdcLayoutBlock *entered = &emitter->layout->places[place];
    if (entered->only_entry == entered->parent)
        assume_edge(emitter, entered->parent, place);
}

// `a && b` is a phi of false and b. Where it is true, control came along the edge that gives b.
static void assume_phi(LdcEmitter *emitter, const LdcSliceNode *phi, bool nonzero)
{
    const LdcBlockLayout *layout = emitter->layout;
    const LdcPhiInput *inputs = emitter->flow->slice->inputs, *possible = NULL;
    for (int i = phi->first_input; i != LDC_NONE; i = inputs[i].next_of_phi) {
        const LdcSliceNode *value = node_at(emitter, inputs[i].value);
        if (value->operation == LDC_OP_CONSTANT && is_zero(value) == nonzero)
            continue;
        if (possible)
            return;
        possible = &inputs[i];
    }
    int place = layout->place_of[phi->immediate];
    int from = possible ? layout->place_of[possible->from] : LDC_NONE;
    if (place == LDC_NONE || from == LDC_NONE || layout->places[place].loop == place ||
        layout->places[from].loop != layout->places[place].loop)
        return;
    for (int passed = from; passed > layout->places[place].parent && emitter->facts > 0;
         passed = layout->places[passed].parent)
        assume_entry(emitter, passed);
    assume_edge(emitter, from, place);
    assume(emitter, possible->value, nonzero);
}

static void assume(LdcEmitter *emitter, int id, bool nonzero)
{
    const LdcSliceNode *node = node_at(emitter, id);
    if (node->uniform || --emitter->facts < 0)
        return;
    LdcOperation operation = node->operation;
    if (operation >= LDC_OP_SIGNED_COMPARE && operation <= LDC_OP_FLOAT_COMPARE) {
        assume_comparison(emitter, node, nonzero);
    } else if (operation == LDC_OP_PHI) {
        assume_phi(emitter, node, nonzero);
    } else if (operation == (nonzero ? LDC_OP_AND : LDC_OP_OR)) {
        assume(emitter, node->operands[0], nonzero);
        assume(emitter, node->operands[1], nonzero);
    } else if (operation == LDC_OP_SIGN_EXTEND || operation == LDC_OP_ZERO_EXTEND ||
               (operation == LDC_OP_TRUNCATE && nonzero)) {
        assume(emitter, node->operands[0], nonzero);
    } else if (operation == LDC_OP_XOR && node->width == 1 &&
               node_at(emitter, node->operands[1])->operation == LDC_OP_CONSTANT) {
        assume(emitter, node->operands[0], nonzero == is_zero(node_at(emitter, node->operands[1])));
    }
}

void ldc_emitter_assume_edge(LdcEmitter *emitter, int from, int to)
{
    emitter->facts = FACTS_OF_A_BRANCH;
    assume_edge(emitter, from, to);
}

void ldc_emitter_assume_entry(LdcEmitter *emitter, int place)
{
    emitter->facts = FACTS_OF_A_BRANCH;
    assume_entry(emitter, place);
}
