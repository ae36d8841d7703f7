// Works out which bytes of each loaded value reach a store, an address or a branch.
#include "analyzer/kernels/compile/ir.h"
#include "analyzer/kernels/compile/slicer.h"
#include "analyzer/kernels/graph.h"

// One bit for each byte of a value. A value that is larger, or an aggregate, is taken as a whole.
__extension__ typedef unsigned __int128 Bytes;
enum { MOST_BYTES = 128 };

// A byte is sure if it is used whenever its value is made.
typedef struct {
    Bytes used, sure;
    bool is_open; // its operands have yet to hear of a change
} Use;

typedef struct {
    LdcSlicer *slicer;
    GPtrArray *open;
    // By block: its subtree among the postdominators has the numbers from `first` to before `end`.
    int *first, *end;
} Finder;

static unsigned lane_size(LLVMValueRef value)
{
    LLVMTypeRef type = ldc_ir_lane_type(value);
    unsigned bits = LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(type)
                                                                 : ldc_ir_precision(type);
    unsigned size = (bits + 7) / 8;
    return size <= sizeof(uint64_t) && size * ldc_ir_lane_count(value) <= MOST_BYTES ? size : 0;
}

static Bytes run_of(unsigned first, unsigned count)
{
    return count ? ~(Bytes)0 >> (MOST_BYTES - count) << first : 0;
}

static Bytes all_of(LLVMValueRef value)
{
    return lane_size(value) ? run_of(0, lane_size(value) * ldc_ir_lane_count(value)) : ~(Bytes)0;
}

// The bits of one lane that lie in `bytes`.
static uint64_t bits_in(LLVMValueRef value, unsigned lane, Bytes bytes)
{
    uint64_t bits = 0;
    for (unsigned size = lane_size(value), i = 0; i < size; i++)
        if (bytes >> (lane * size + i) & 1)
            bits |= UINT64_C(0xff) << 8 * i;
    return bits;
}

static Bytes bytes_with(LLVMValueRef value, unsigned lane, uint64_t bits)
{
    Bytes bytes = 0;
    for (unsigned size = lane_size(value), i = 0; i < size; i++)
        if (bits >> 8 * i & 0xff)
            bytes |= (Bytes)1 << (lane * size + i);
    return bytes;
}

static LLVMValueRef lane_of(LLVMValueRef user, unsigned index, unsigned lane)
{
    return ldc_ir_lane_source(LLVMGetOperand(user, index), &lane);
}

static bool read_integer(LLVMValueRef user, unsigned index, unsigned lane, uint64_t *number)
{
    LLVMValueRef value = lane_of(user, index, lane);
    if (!value || !LLVMIsAConstantInt(value) || !lane_size(value))
        return false;
    *number = LLVMConstIntGetZExtValue(value);
    return true;
}

// What one lane of an instruction's result takes from one of its operands.
typedef struct {
    LLVMValueRef user, operand;
    unsigned index, lane;
    uint64_t bits; // of the result's lane, that are asked for
    bool is_sure;  // a rule clears it where a value at run time decides
} Demand;

typedef Bytes Rule(Demand *demand);

static Bytes whole_operand(Demand *demand)
{
    return all_of(demand->operand);
}

static Bytes own_lane(Demand *demand, uint64_t bits)
{
    return ldc_ir_lane_count(demand->operand) == ldc_ir_lane_count(demand->user)
               ? bytes_with(demand->operand, demand->lane, bits)
               : whole_operand(demand);
}

static Bytes whole_lane(Demand *demand)
{
    return own_lane(demand, UINT64_MAX);
}

static Bytes same_bits(Demand *demand)
{
    return own_lane(demand, demand->bits);
}

static Bytes maybe(Demand *demand, Bytes bytes)
{
    demand->is_sure = false;
    return bytes;
}

// Clang builds a choice between two vectors from such masks.
static Bytes masked(Demand *demand)
{
    uint64_t mask;
    return read_integer(demand->user, !demand->index, demand->lane, &mask)
               ? own_lane(demand, demand->bits & mask)
               : maybe(demand, same_bits(demand));
}

static Bytes shifted(Demand *demand)
{
    uint64_t count;
    if (demand->index != 0 || !read_integer(demand->user, 1, demand->lane, &count) || count > 63)
        return whole_lane(demand);
    bool is_left = ldc_ir_opcode(demand->user) == LLVMShl;
    return own_lane(demand, is_left ? demand->bits >> count : demand->bits << count);
}

// A factor of zero drops a lane, unless that holds a NaN or an infinity.
static Bytes weighted(Demand *demand, unsigned lane)
{
    LLVMValueRef other = demand->index < 2 ? lane_of(demand->user, !demand->index, lane) : NULL;
    return other && LLVMIsNull(other) ? 0 : bytes_with(demand->operand, lane, UINT64_MAX);
}

static Bytes factor(Demand *demand)
{
    Bytes bytes = whole_lane(demand);
    return ldc_ir_is_vector(demand->operand) && !weighted(demand, demand->lane)
               ? maybe(demand, bytes)
               : bytes;
}

static Bytes dot_product(Demand *demand)
{
    Bytes bytes = 0;
    for (unsigned lane = 0; lane < ldc_ir_lane_count(demand->operand); lane++)
        bytes |= demand->is_sure ? weighted(demand, lane) : whole_operand(demand);
    return bytes;
}

static Bytes cross_product(Demand *demand)
{
    Bytes bytes = 0;
    for (unsigned lane = 0; demand->lane < 3 && lane < 3; lane++)
        if (lane != demand->lane)
            bytes |= bytes_with(demand->operand, lane, UINT64_MAX);
    return bytes;
}

static Bytes selected(Demand *demand)
{
    return demand->index == 0 ? whole_lane(demand) : maybe(demand, same_bits(demand));
}

// select() and bitselect() take their condition last.
static Bytes selected_by_call(Demand *demand)
{
    return demand->index == 2 ? whole_lane(demand) : maybe(demand, same_bits(demand));
}

// `chosen` counts through the lanes of the operands.
static Bytes moved(const Demand *demand, uint64_t chosen)
{
    unsigned count = ldc_ir_lane_count(demand->operand);
    return chosen / count == demand->index
               ? bytes_with(demand->operand, (unsigned)(chosen % count), demand->bits)
               : 0;
}

static Bytes shuffled(Demand *demand)
{
    int chosen = LLVMGetMaskValue(demand->user, demand->lane);
    return chosen < 0 ? 0 : moved(demand, (uint64_t)chosen);
}

static Bytes shuffled_by_call(Demand *demand)
{
    unsigned last = LLVMGetNumArgOperands(demand->user) - 1;
    uint64_t chosen;
    if (demand->index == last)
        return whole_lane(demand);
    return read_integer(demand->user, last, demand->lane, &chosen)
               ? moved(demand, chosen % ((uint64_t)last * ldc_ir_lane_count(demand->operand)))
               : maybe(demand, whole_operand(demand));
}

static Bytes extracted(Demand *demand)
{
    uint64_t chosen;
    if (demand->index == 1)
        return whole_operand(demand);
    return read_integer(demand->user, 1, 0, &chosen) ? moved(demand, chosen)
                                                     : maybe(demand, whole_operand(demand));
}

static Bytes inserted(Demand *demand)
{
    uint64_t chosen;
    if (demand->index == 2)
        return whole_operand(demand);
    if (!read_integer(demand->user, 2, 0, &chosen))
        return maybe(demand, same_bits(demand));
    if ((chosen == demand->lane) != (demand->index == 1))
        return 0;
    return bytes_with(demand->operand, demand->index ? 0 : demand->lane, demand->bits);
}

static Bytes reinterpreted(Demand *demand)
{
    return all_of(demand->operand) == all_of(demand->user)
               ? bytes_with(demand->user, demand->lane, demand->bits)
               : whole_operand(demand);
}

static Rule *find_call_rule(LLVMValueRef call)
{
    static const struct {
        const char *pattern;
        Rule *rule;
    } builtins[] = {
        {"*group_*", NULL},
        {"shuffle*", shuffled_by_call},
        {"*select", selected_by_call},
        {"dot", dot_product},
        {"cross", cross_product},
        {"*normalize", whole_operand},
        {"mad", factor},
        {"m??24", factor},
        {"fma", factor},
        {"llvm.fmuladd.*", factor},
    };
    LdcCallee callee = ldc_ir_callee(call);
    if ((!*callee.signature && !g_str_has_prefix(callee.name, "llvm.")) ||
        LLVMGetTypeKind(LLVMTypeOf(call)) == LLVMVoidTypeKind)
        return NULL;
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        if (ldc_ir_is_reference(LLVMGetOperand(call, i)))
            return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(builtins); i++)
        if (g_pattern_match_simple(builtins[i].pattern, callee.name))
            return builtins[i].rule;
    return whole_lane;
}

// NULL for an instruction that uses its operands whether or not it has a result that is used.
static Rule *find_rule(LLVMValueRef instruction)
{
    static Rule *const rules[] = {
        [LLVMPHI] = same_bits,
        [LLVMFreeze] = same_bits,
        [LLVMTrunc] = same_bits,
        [LLVMZExt] = same_bits,
        [LLVMOr] = same_bits,
        [LLVMXor] = same_bits,
        [LLVMAnd] = masked,
        [LLVMShl] = shifted,
        [LLVMLShr] = shifted,
        [LLVMMul] = factor,
        [LLVMFMul] = factor,
        [LLVMSelect] = selected,
        [LLVMShuffleVector] = shuffled,
        [LLVMExtractElement] = extracted,
        [LLVMInsertElement] = inserted,
        [LLVMBitCast] = reinterpreted,
    };
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (opcode == LLVMCall)
        return find_call_rule(instruction);
    if (opcode == LLVMLoad || opcode == LLVMAtomicRMW || opcode == LLVMAtomicCmpXchg ||
        LLVMGetTypeKind(LLVMTypeOf(instruction)) == LLVMVoidTypeKind)
        return NULL;
    return opcode < G_N_ELEMENTS(rules) && rules[opcode] ? rules[opcode] : whole_lane;
}

static Bytes follow(Rule *rule, LLVMValueRef user, unsigned index, Bytes wanted, bool only_sure)
{
    LLVMValueRef operand = LLVMGetOperand(user, index);
    if (!lane_size(user) || !lane_size(operand))
        return wanted ? all_of(operand) : 0;
    Bytes bytes = 0;
    for (unsigned lane = 0; lane < ldc_ir_lane_count(user); lane++) {
        Demand demand = {user, operand, index, lane, bits_in(user, lane, wanted), only_sure};
        Bytes taken = demand.bits ? rule(&demand) : 0;
        if (demand.is_sure == only_sure)
            bytes |= taken;
    }
    return bytes;
}

static void number_postdominators(Finder *finder)
{
    const LdcSlicer *slicer = finder->slicer;
    int count = (int)slicer->blocks->len;
    g_auto(LdcGraph) graph;
    ldc_graph_init(&graph, count + 1);
    for (int i = 0; i < count; i++) {
        LLVMValueRef end = LLVMGetBasicBlockTerminator(slicer->blocks->pdata[i]);
        if (LLVMGetNumSuccessors(end) == 0)
            ldc_graph_add_edge(&graph, count, i);
        for (unsigned j = 0; j < LLVMGetNumSuccessors(end); j++)
            ldc_graph_add_edge(&graph, ldc_slicer_block_number(slicer, LLVMGetSuccessor(end, j)),
                               i);
    }
    ldc_graph_find_dominators(&graph, count);
    g_autofree int *sizes = g_new0(int, (size_t)count + 1);
    for (int i = graph.reached - 1; i > 0; i--)
        sizes[graph.dominator[graph.order[i]]] += ++sizes[graph.order[i]];
    finder->end[count] = 1;
    for (int i = 1; i < graph.reached; i++) {
        int block = graph.order[i], *next = &finder->end[graph.dominator[block]];
        finder->first[block] = *next;
        finder->end[block] = *next + 1;
        *next += sizes[block];
    }
}

static bool always_follows(const Finder *finder, LLVMBasicBlockRef later, LLVMValueRef value)
{
    int to = ldc_slicer_block_number(finder->slicer, later),
        from = ldc_slicer_block_number(finder->slicer, LLVMGetInstructionParent(value));
    return to == from || (to >= 0 && from >= 0 && finder->first[to] <= finder->first[from] &&
                          finder->first[from] < finder->end[to]);
}

static bool always_takes(const Finder *finder, LLVMValueRef user, unsigned index)
{
    LLVMBasicBlockRef block = LLVMGetInstructionParent(user);
    if (LLVMIsAPHINode(user) && LLVMCountIncoming(user) > 1) {
        block = LLVMGetIncomingBlock(user, index);
        if (LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(block)) > 1)
            return false;
    }
    return always_follows(finder, block, LLVMGetOperand(user, index));
}

// What becomes of a value in a variable that stays in memory is not followed.
static bool stores_privately(LdcSlicer *slicer, LLVMValueRef user)
{
    if (LLVMIsAStoreInst(user))
        return ldc_slicer_is_private(slicer, LLVMGetOperand(user, 1));
    return LLVMIsACallInst(user) && g_str_has_prefix(ldc_ir_callee(user).name, "vstore") &&
           LLVMGetNumArgOperands(user) == 3 &&
           ldc_slicer_is_private(slicer, LLVMGetOperand(user, 2));
}

static void demand_operands(Finder *finder, LLVMValueRef user, Rule *rule, Use use)
{
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(user); i++) {
        LLVMValueRef operand = LLVMGetOperand(user, i);
        if (!LLVMIsAInstruction(operand))
            continue;
        Bytes used = rule ? follow(rule, user, i, use.used, false) : all_of(operand), sure = 0;
        if (always_takes(finder, user, i) && !(i == 0 && stores_privately(finder->slicer, user)))
            sure = rule ? follow(rule, user, i, use.sure, true) : used;
        Use *known = g_hash_table_lookup(finder->slicer->uses, operand);
        if (!known)
            g_hash_table_insert(finder->slicer->uses, operand, known = g_new0(Use, 1));
        if (!known->is_open && (used & ~known->used || sure & ~known->sure)) {
            known->is_open = true;
            g_ptr_array_add(finder->open, operand);
        }
        known->used |= used;
        known->sure |= sure;
    }
}

static void find_uses(LdcSlicer *slicer)
{
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    g_autofree int *first = g_new0(int, slicer->blocks->len + 1);
    g_autofree int *end = g_new0(int, slicer->blocks->len + 1);
    Finder finder = {slicer, open, first, end};
    number_postdominators(&finder);
    slicer->uses = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (unsigned i = 0; i < slicer->blocks->len; i++)
        for (LLVMValueRef instruction = LLVMGetFirstInstruction(slicer->blocks->pdata[i]);
             instruction; instruction = LLVMGetNextInstruction(instruction))
            if (!find_rule(instruction))
                demand_operands(&finder, instruction, NULL, (Use){0});
    while (open->len > 0) {
        LLVMValueRef value = g_ptr_array_steal_index(open, open->len - 1);
        Use *use = g_hash_table_lookup(slicer->uses, value);
        use->is_open = false;
        Rule *rule = find_rule(value);
        if (rule)
            demand_operands(&finder, value, rule, *use);
    }
}

void ldc_slicer_describe_use(LdcSlicer *slicer, LdcTouch *read, unsigned first_lane,
                             unsigned lane_count, unsigned size_in_memory)
{
    unsigned size = lane_size(read->instruction);
    if (!size)
        return;
    if (!slicer->uses)
        find_uses(slicer);
    const Use *known = g_hash_table_lookup(slicer->uses, read->instruction);
    Use use = known ? *known : (Use){0};
    unsigned used = 0, total = lane_count * size_in_memory;
    read->unsure_parts = 0;
    for (unsigned byte = 0; byte < total; byte++) {
        // A half in memory becomes a whole float.
        unsigned lane = first_lane + byte / size_in_memory;
        Bytes bytes = size == size_in_memory ? run_of(first_lane * size + byte, 1)
                                             : run_of(lane * size, size);
        unsigned part = 1U << byte / ldc_part_size(total);
        used |= use.used & bytes ? part : 0;
        read->unsure_parts |= use.sure & bytes ? 0 : part;
    }
    read->unused_parts = read->unsure_parts & ~used;
    read->flags =
        used ? read->flags & ~(unsigned)LDC_ACCESS_DISCARDED : read->flags | LDC_ACCESS_DISCARDED;
}
