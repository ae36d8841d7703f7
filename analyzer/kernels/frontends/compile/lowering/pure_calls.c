// Lowers the built-in functions whose results depend on their arguments alone.
#include "analyzer/kernels/frontends/compile/lowering/lowering.h"

// One lane of a call.
typedef struct {
    LdcLowering *lowering;
    LLVMValueRef call;
    const char *name;
    unsigned lane, count;
    unsigned width, flags; // of the first argument
} Lane;

static LdcValueId argument(const Lane *at, unsigned index)
{
    return index < at->count ? ldc_lower_operand(at->lowering, at->call, index, at->lane)
                             : ldc_lower_number(at->lowering, 0);
}

static LdcValueId binary(const Lane *at, LdcBodyOpcode opcode, LdcValueId left, LdcValueId right)
{
    return LDC_EMIT_2(at->lowering, opcode, at->width, at->flags, 0, left, right);
}

static LdcValueId function(const Lane *at, LdcBodyFunction which, LdcValueId left, LdcValueId right)
{
    return LDC_EMIT_2(at->lowering, LDC_BODY_FUNCTION, at->width, at->flags, which, left, right);
}

static LdcValueId multiply_add(const Lane *at)
{
    return binary(at, LDC_BODY_ADD, binary(at, LDC_BODY_MULTIPLY, argument(at, 0), argument(at, 1)),
                  argument(at, 2));
}

// Only a factor's range is checked: the specification defines the product as its lower 32 bits.
static LdcValueId multiply_24(const Lane *at)
{
    LdcValueId factors[2];
    for (unsigned i = 0; i < 2; i++)
        factors[i] =
            LDC_EMIT_1(at->lowering, LDC_BODY_FACTOR_24, at->width, at->flags, 0, argument(at, i));
    LdcValueId product = binary(at, LDC_BODY_MULTIPLY, factors[0], factors[1]);
    return at->count > 2 ? binary(at, LDC_BODY_ADD, product, argument(at, 2)) : product;
}

static LdcValueId clamp(const Lane *at)
{
    return function(at, LDC_BODY_CALL_min,
                    function(at, LDC_BODY_CALL_max, argument(at, 0), argument(at, 1)),
                    argument(at, 2));
}

// A vector chooses by the highest bit of each lane.
static LdcValueId choose(const Lane *at)
{
    LdcValueId condition =
        LDC_EMIT_2(at->lowering, LDC_BODY_COMPARE, at->width, LDC_BODY_SIGNED,
                   LDC_BODY_LESS | (ldc_ir_is_vector(at->call) ? 0 : LDC_BODY_GREATER),
                   argument(at, 2), ldc_lower_number(at->lowering, 0));
    return LDC_EMIT_3(at->lowering, LDC_BODY_SELECT, at->width, 0, 0, condition, argument(at, 1),
                      argument(at, 0));
}

static LdcValueId any_or_all(const Lane *at)
{
    LdcValueId joined = argument(at, 0);
    for (unsigned i = 1; i < ldc_ir_lane_count(LLVMGetOperand(at->call, 0)); i++)
        joined = binary(at, at->name[1] == 'n' ? LDC_BODY_OR : LDC_BODY_AND, joined,
                        ldc_lower_operand(at->lowering, at->call, 0, i));
    return LDC_EMIT_2(at->lowering, LDC_BODY_COMPARE, at->width, LDC_BODY_SIGNED, LDC_BODY_LESS,
                      joined, ldc_lower_number(at->lowering, 0));
}

static LdcValueId dot(const Lane *at)
{
    Lane each = *at;
    LdcValueId sum = ldc_lower_number(at->lowering, 0);
    for (; each.lane < ldc_ir_lane_count(LLVMGetOperand(at->call, 0)); each.lane++)
        sum = binary(at, LDC_BODY_ADD, sum,
                     binary(at, LDC_BODY_MULTIPLY, argument(&each, 0), argument(&each, 1)));
    return sum;
}

static LdcValueId convert(const Lane *at)
{
    static const struct {
        const char *suffix;
        LdcBodyFunction function;
    } roundings[] = {
        {"_rte", LDC_BODY_CALL_rint}, {"_rtp", LDC_BODY_CALL_ceil}, {"_rtn", LDC_BODY_CALL_floor}};
    bool from_float = at->flags & LDC_BODY_FLOAT,
         to_float = ldc_ir_precision(ldc_ir_lane_type(at->call));
    LdcValueId value = argument(at, 0);
    for (size_t i = 0; from_float && !to_float && i < G_N_ELEMENTS(roundings); i++)
        if (g_str_has_suffix(at->name, roundings[i].suffix))
            value = function(at, roundings[i].function, value, value);
    return LDC_EMIT_1(at->lowering, LDC_BODY_CONVERT, ldc_lower_width(at->lowering, at->call),
                      to_float                                  ? LDC_BODY_FLOAT
                      : g_str_has_prefix(at->name, "convert_u") ? 0
                                                                : LDC_BODY_SIGNED,
                      at->width | (from_float ? LDC_BODY_FROM_FLOAT : 0) |
                          (at->flags & LDC_BODY_SIGNED ? LDC_BODY_FROM_SIGNED : 0) |
                          (strstr(at->name, "_sat") ? LDC_BODY_SATURATES : 0),
                      value);
}

// Of any other function it is only known which lanes its result depends on. Some of these may not
// use all their arguments, so an uninitialized one is no fault.
static LdcValueId mix(const Lane *at)
{
    bool joins_lanes = g_regex_match_simple("^(shuffle|cross|(fast_)?(length|distance|normalize))",
                                            at->name, 0, 0);
    uint64_t name = g_str_hash(at->name);
    if (!joins_lanes && at->count <= 3)
        return LDC_EMIT_3(at->lowering, LDC_BODY_MIX, at->width,
                          at->count > 1 ? LDC_BODY_SPECULATIVE : 0, name, argument(at, 0),
                          argument(at, 1), argument(at, 2));
    LdcValueId joined = ldc_lower_number(at->lowering, at->lane);
    for (unsigned i = 0; i < at->count; i++) {
        unsigned count = MIN(ldc_ir_lane_count(LLVMGetOperand(at->call, i)), LDC_MOST_LANES);
        for (unsigned lane = 0; lane < count; lane++)
            joined = LDC_EMIT_3(at->lowering, LDC_BODY_MIX, at->width, LDC_BODY_SPECULATIVE, name,
                                joined, joined, ldc_lower_operand(at->lowering, at->call, i, lane));
    }
    return joined;
}

static LdcValueId lower_lane(const Lane *at)
{
    static const struct {
        const char *pattern;
        LdcValueId (*lower)(const Lane *at);
    } special[] = {{"mad", multiply_add},  {"fma", multiply_add},  {"llvm.fmuladd.*", multiply_add},
                   {"mul24", multiply_24}, {"mad24", multiply_24}, {"clamp", clamp},
                   {"select", choose},     {"any", any_or_all},    {"all", any_or_all},
                   {"dot", dot},           {"convert_*", convert}};
#define NAME(function) #function,
    static const char *const functions[] = {LDC_BODY_FUNCTIONS(NAME)};
    for (size_t i = 0; i < G_N_ELEMENTS(special); i++)
        if (g_pattern_match_simple(special[i].pattern, at->name))
            return special[i].lower(at);
    const char *name = at->name + (g_str_equal(at->name, "fmin") || g_str_equal(at->name, "fmax"));
    for (unsigned i = 0; i < G_N_ELEMENTS(functions); i++)
        if (g_str_equal(name, functions[i]))
            return function(at, i, argument(at, 0), argument(at, at->count > 1));
    return mix(at);
}

void ldc_lower_pure_call(LdcLowering *lowering, LLVMValueRef call, const LdcCallee *callee)
{
    Lane at = {lowering, call, callee->name, .count = LLVMGetNumArgOperands(call)};
    LLVMValueRef first = at.count ? LLVMGetOperand(call, 0) : call;
    at.width = ldc_lower_width(lowering, first);
    at.flags = ldc_ir_precision(ldc_ir_lane_type(first)) ? LDC_BODY_FLOAT
               : ldc_callee_takes_signed(callee)         ? LDC_BODY_SIGNED
                                                         : 0;
    LdcValueId *lanes = ldc_lower_results(lowering, call);
    for (; at.width && ldc_lower_width(lowering, call) && at.lane < ldc_ir_lane_count(call);
         at.lane++)
        lanes[at.lane] = lower_lane(&at);
}
