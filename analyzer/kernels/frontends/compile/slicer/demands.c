// A rule for each kind of instruction, which follows one lane of its result back to an operand.
#include "analyzer/kernels/frontends/compile/slicer/demands.h"

unsigned ldc_bytes_per_lane(LLVMValueRef value)
{
    LLVMTypeRef type = ldc_ir_lane_type(value);
    unsigned bits = LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(type)
                                                                 : ldc_ir_precision(type);
    unsigned size = (bits + 7) / 8;
    return size <= sizeof(uint64_t) && size * ldc_ir_lane_count(value) <= LDC_MOST_BYTES ? size : 0;
}

LdcBytes ldc_bytes_all(LLVMValueRef value)
{
    return ldc_bytes_per_lane(value)
               ? ldc_bytes_run(0, ldc_bytes_per_lane(value) * ldc_ir_lane_count(value))
               : ~(LdcBytes)0;
}

// The bits of one lane that lie in `bytes`.
static uint64_t bits_in(LLVMValueRef value, unsigned lane, LdcBytes bytes)
{
    uint64_t bits = 0;
    for (unsigned size = ldc_bytes_per_lane(value), i = 0; i < size; i++)
        if (bytes >> (lane * size + i) & 1)
            bits |= UINT64_C(0xff) << 8 * i;
    return bits;
}

static LdcBytes bytes_with(LLVMValueRef value, unsigned lane, uint64_t bits)
{
    LdcBytes bytes = 0;
    for (unsigned size = ldc_bytes_per_lane(value), i = 0; i < size; i++)
        if (bits >> 8 * i & 0xff)
            bytes |= (LdcBytes)1 << (lane * size + i);
    return bytes;
}

static LLVMValueRef lane_of(LLVMValueRef user, unsigned index, unsigned lane)
{
    return ldc_ir_lane_source(LLVMGetOperand(user, index), &lane);
}

static bool read_integer(LLVMValueRef user, unsigned index, unsigned lane, uint64_t *number)
{
    LLVMValueRef value = lane_of(user, index, lane);
    if (!value || !LLVMIsAConstantInt(value) || !ldc_bytes_per_lane(value))
        return false;
    *number = LLVMConstIntGetZExtValue(value);
    return true;
}

// What one lane of an instruction's result takes from one of its operands.
typedef struct {
    LLVMValueRef user, operand;
    unsigned index, lane;
    uint64_t bits; // of the result's lane, that are asked for
    LdcDemandVisitor *visit;
    void *data;
} Demand;

// Returns the bytes that are always needed, and tells the visitor of the others.
typedef LdcBytes Rule(Demand *demand);

static LdcBytes whole_operand(Demand *demand)
{
    return ldc_bytes_all(demand->operand);
}

static LdcBytes own_lane(Demand *demand, uint64_t bits)
{
    return ldc_ir_lane_count(demand->operand) == ldc_ir_lane_count(demand->user)
               ? bytes_with(demand->operand, demand->lane, bits)
               : whole_operand(demand);
}

static LdcBytes whole_lane(Demand *demand)
{
    return own_lane(demand, UINT64_MAX);
}

static LdcBytes same_bits(Demand *demand)
{
    return own_lane(demand, demand->bits);
}

static LdcBytes maybe(Demand *demand, LdcBytes bytes)
{
    demand->visit(demand->data, bytes, NULL);
    return 0;
}

// The condition is on the operand at `index`, in the lane in hand.
static LdcBytes when(Demand *demand, LdcBytes bytes, unsigned index, LdcCondition condition)
{
    condition.value = LLVMGetOperand(demand->user, index);
    condition.lane = ldc_ir_is_vector(condition.value) ? demand->lane : 0;
    if (!ldc_bytes_per_lane(condition.value) || ldc_ir_precision(ldc_ir_lane_type(condition.value)))
        return maybe(demand, bytes);
    uint64_t known;
    if (read_integer(demand->user, index, condition.lane, &known))
        return ((known & condition.mask) == condition.expected) != condition.is_negated ? bytes : 0;
    demand->visit(demand->data, bytes, &condition);
    return 0;
}

static LdcCondition equals(uint64_t number)
{
    return (LdcCondition){.mask = UINT64_MAX, .expected = number};
}

// The bits that are asked for, where those of another operand are all set or all clear.
static LdcBytes let_through(Demand *demand, unsigned index, bool are_set)
{
    maybe(demand, same_bits(demand));
    return when(demand, same_bits(demand), index,
                (LdcCondition){.mask = demand->bits, .expected = are_set ? demand->bits : 0});
}

static bool is_loaded(LLVMValueRef value)
{
    return LLVMIsALoadInst(value) ||
           (LLVMIsACallInst(value) && g_str_has_prefix(ldc_ir_callee(value).name, "vload"));
}

// Clang builds a choice between two vectors from such masks. What comes straight from memory is
// taken for data, and not for a mask.
static LdcBytes masked(Demand *demand)
{
    uint64_t mask;
    if (read_integer(demand->user, !demand->index, demand->lane, &mask))
        return own_lane(demand, demand->bits & mask);
    return ldc_ir_is_choice_mask(demand->operand) ||
                   is_loaded(LLVMGetOperand(demand->user, !demand->index))
               ? same_bits(demand)
               : let_through(demand, !demand->index, true);
}

static LdcBytes shifted(Demand *demand)
{
    uint64_t count;
    if (demand->index != 0 || !read_integer(demand->user, 1, demand->lane, &count) || count > 63)
        return whole_lane(demand);
    bool is_left = ldc_ir_opcode(demand->user) == LLVMShl;
    return own_lane(demand, is_left ? demand->bits >> count : demand->bits << count);
}

// A factor of zero drops a lane, unless that holds a NaN or an infinity.
static LdcBytes weighted(Demand *demand, unsigned lane)
{
    LLVMValueRef other = demand->index < 2 ? lane_of(demand->user, !demand->index, lane) : NULL;
    return other && LLVMIsNull(other) ? 0 : bytes_with(demand->operand, lane, UINT64_MAX);
}

static LdcBytes factor(Demand *demand)
{
    LdcBytes bytes = whole_lane(demand);
    return ldc_ir_is_vector(demand->operand) && !weighted(demand, demand->lane)
               ? maybe(demand, bytes)
               : bytes;
}

static LdcBytes dot_product(Demand *demand)
{
    LdcBytes bytes = 0;
    for (unsigned lane = 0; lane < ldc_ir_lane_count(demand->operand); lane++)
        bytes |= weighted(demand, lane);
    maybe(demand, whole_operand(demand));
    return bytes;
}

static LdcBytes cross_product(Demand *demand)
{
    LdcBytes bytes = 0;
    for (unsigned lane = 0; demand->lane < 3 && lane < 3; lane++)
        if (lane != demand->lane)
            bytes |= bytes_with(demand->operand, lane, UINT64_MAX);
    return bytes;
}

static LdcBytes selected(Demand *demand)
{
    return demand->index == 0 ? whole_lane(demand)
                              : when(demand, same_bits(demand), 0, equals(demand->index == 1));
}

// select() tests a scalar against zero, and the highest bit of a vector's lane.
static LdcBytes selected_by_call(Demand *demand)
{
    if (demand->index == 2)
        return whole_lane(demand);
    uint64_t highest = bits_in(demand->operand, 0, ~(LdcBytes)0) / 2 + 1;
    return when(demand, same_bits(demand), 2,
                (LdcCondition){.mask = ldc_ir_is_vector(demand->user) ? highest : UINT64_MAX,
                               .is_negated = demand->index == 1});
}

static LdcBytes selected_by_bits(Demand *demand)
{
    return demand->index == 2 ? same_bits(demand) : let_through(demand, 2, demand->index == 1);
}

// `chosen` counts through the lanes of the operands.
static LdcBytes moved(const Demand *demand, uint64_t chosen)
{
    unsigned count = ldc_ir_lane_count(demand->operand);
    return chosen / count == demand->index
               ? bytes_with(demand->operand, (unsigned)(chosen % count), demand->bits)
               : 0;
}

static LdcBytes shuffled(Demand *demand)
{
    int chosen = LLVMGetMaskValue(demand->user, demand->lane);
    return chosen < 0 ? 0 : moved(demand, (uint64_t)chosen);
}

// The last of `count` operands chooses one of the lanes of the others.
static LdcBytes chosen_by_last(Demand *demand, unsigned count, bool wraps)
{
    unsigned last = count - 1, lanes = ldc_ir_lane_count(demand->operand);
    if (demand->index == last)
        return whole_lane(demand);
    LdcBytes bytes = 0;
    for (unsigned chosen = demand->index * lanes; chosen < (demand->index + 1) * lanes; chosen++)
        bytes |= when(demand, moved(demand, chosen), last,
                      (LdcCondition){.mask = wraps ? (uint64_t)last * lanes - 1 : UINT64_MAX,
                                     .expected = chosen});
    return bytes;
}

static LdcBytes shuffled_by_call(Demand *demand)
{
    return chosen_by_last(demand, LLVMGetNumArgOperands(demand->user), true);
}

static LdcBytes extracted(Demand *demand)
{
    return chosen_by_last(demand, 2, false);
}

static LdcBytes inserted(Demand *demand)
{
    if (demand->index == 2)
        return whole_operand(demand);
    LdcCondition condition = equals(demand->lane);
    condition.is_negated = demand->index == 0;
    return when(demand, bytes_with(demand->operand, demand->index ? 0 : demand->lane, demand->bits),
                2, condition);
}

static LdcBytes reinterpreted(Demand *demand)
{
    return ldc_bytes_all(demand->operand) == ldc_bytes_all(demand->user)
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
        {"select", selected_by_call},
        {"bitselect", selected_by_bits},
        {"dot", dot_product},
        {"cross", cross_product},
        {"*normalize", whole_operand},
        {"mad", factor},
        {"m??24", factor},
        {"fma", factor},
        {"llvm.fmuladd.*", factor},
    };
    if (ldc_ir_second_result_size(call))
        return whole_lane;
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

bool ldc_demands_pass_through(LLVMValueRef instruction)
{
    return find_rule(instruction) != NULL;
}

void ldc_demands_follow(LLVMValueRef user, unsigned index, LdcBytes wanted, LdcDemandVisitor *visit,
                        void *data)
{
    LLVMValueRef operand = LLVMGetOperand(user, index);
    Rule *rule = ldc_bytes_per_lane(user) && ldc_bytes_per_lane(operand) ? find_rule(user) : NULL;
    LdcBytes always = !rule && wanted ? ldc_bytes_all(operand) : 0;
    for (unsigned lane = 0; rule && lane < ldc_ir_lane_count(user); lane++) {
        Demand demand = {user, operand, index, lane, bits_in(user, lane, wanted), visit, data};
        always |= demand.bits ? rule(&demand) : 0;
    }
    visit(data, always, &(LdcCondition){0});
}
