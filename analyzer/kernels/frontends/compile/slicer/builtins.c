// Translates the results of OpenCL C's built-in functions.
#include "analyzer/kernels/frontends/compile/slicer/ir.h"
#include "analyzer/kernels/frontends/compile/slicer/slicer.h"

typedef struct {
    LdcSlicer *slicer;
    LdcNodes *nodes;
    LLVMValueRef call;
    LdcCallee callee;
    unsigned lane, width;
    unsigned precision; // of the result; 0 for an integer
    bool is_signed;     // the first parameter
    int variant;        // from the table below
} Call;

static LdcNodeId argument(const Call *call, unsigned index)
{
    return ldc_slicer_operand(call->slicer, call->call, index, call->lane);
}

static LdcNodeId float_operation(const Call *call, LdcOperation operation, LdcNodeId first,
                                 LdcNodeId second)
{
    return ldc_node_apply(call->nodes, operation, 64, call->precision, first, second);
}

static LdcNodeId negated(const Call *call, LdcNodeId value)
{
    return ldc_node_negate_float(call->nodes, value);
}

static LdcNodeId grid_leaf(const Call *call, LdcOperation operation, int64_t dimension)
{
    if (operation == LDC_OP_LOCAL_SIZE && call->slicer->uniform_groups)
        operation = LDC_OP_ENQUEUED_LOCAL_SIZE;
    if (dimension >= 0 && dimension < 3)
        return ldc_node_leaf(call->nodes, operation, 64, dimension);
    bool is_size = operation == LDC_OP_GLOBAL_SIZE || operation == LDC_OP_LOCAL_SIZE ||
                   operation == LDC_OP_ENQUEUED_LOCAL_SIZE || operation == LDC_OP_GROUP_COUNT;
    return ldc_node_constant(call->nodes, 64, is_size);
}

static LdcNodeId grid_query(const Call *call)
{
    LdcOperation operation = (LdcOperation)call->variant;
    LdcNodeId dimension = argument(call, 0), result;
    const LdcNode *known = ldc_node(call->nodes, dimension);
    if (known->operation == LDC_OP_CONSTANT) {
        result = grid_leaf(call, operation, known->immediate);
    } else {
        result = grid_leaf(call, operation, -1);
        for (int i = 0; i < 3; i++) {
            LdcNodeId chosen = ldc_node_compare(call->nodes, LDC_EQUAL, dimension, i);
            result = ldc_node_select(call->nodes, chosen, grid_leaf(call, operation, i), result);
        }
    }
    return ldc_node_resize(call->nodes, result, call->width, false);
}

static LdcNodeId dimensions(const Call *call)
{
    return ldc_node_resize(call->nodes, ldc_node_leaf(call->nodes, LDC_OP_DIMENSIONS, 64, 0),
                           call->width, false);
}

static LdcNodeId linear_id(const Call *call)
{
    bool global = call->variant == LDC_OP_GLOBAL_ID;
    LdcNodeId sum = ldc_node_constant(call->nodes, 64, 0);
    for (int i = 2; i >= 0; i--) {
        LdcNodeId id = grid_leaf(call, (LdcOperation)call->variant, i);
        if (global)
            id = ldc_node_binary(call->nodes, LDC_OP_SUBTRACT, id,
                                 grid_leaf(call, LDC_OP_GLOBAL_OFFSET, i));
        LdcNodeId size = grid_leaf(call, global ? LDC_OP_GLOBAL_SIZE : LDC_OP_LOCAL_SIZE, i);
        sum = ldc_node_binary(call->nodes, LDC_OP_ADD,
                              ldc_node_binary(call->nodes, LDC_OP_MULTIPLY, sum, size), id);
    }
    return ldc_node_resize(call->nodes, sum, call->width, false);
}

static LdcNodeId extreme_of(const Call *call, bool greatest, LdcNodeId left, LdcNodeId right)
{
    static const LdcOperation operations[2][2] = {
        {LDC_OP_UNSIGNED_MINIMUM, LDC_OP_UNSIGNED_MAXIMUM},
        {LDC_OP_SIGNED_MINIMUM, LDC_OP_SIGNED_MAXIMUM},
    };
    if (!call->precision)
        return ldc_node_binary(call->nodes, operations[call->is_signed][greatest], left, right);
    if (!greatest)
        return float_operation(call, LDC_OP_FLOAT_MINIMUM, left, right);
    left = negated(call, left);
    return negated(call, float_operation(call, LDC_OP_FLOAT_MINIMUM, left, negated(call, right)));
}

static LdcNodeId extreme(const Call *call)
{
    LdcNodeId left = argument(call, 0);
    return extreme_of(call, call->variant, left, argument(call, 1));
}

static LdcNodeId clamp(const Call *call)
{
    LdcNodeId value = argument(call, 0);
    value = extreme_of(call, true, value, argument(call, 1));
    return extreme_of(call, false, value, argument(call, 2));
}

static LdcNodeId absolute(const Call *call)
{
    LdcNodeId value = argument(call, 0);
    if (call->precision) {
        // The absolute value has the larger key of x and -x, also for NaN.
        value = ldc_node_binary(call->nodes, LDC_OP_SIGNED_MAXIMUM, value, negated(call, value));
        return ldc_node_with_constant(call->nodes, LDC_OP_SIGNED_MAXIMUM, value, 0);
    }
    return call->is_signed
               ? ldc_node_apply(call->nodes, LDC_OP_ABSOLUTE, call->width, 0, value, LDC_NO_NODE)
               : value;
}

static LdcNodeId multiply_24_bits(const Call *call)
{
    LdcNodeId factors[2];
    for (unsigned i = 0; i < 2; i++)
        factors[i] = ldc_node_apply(call->nodes, LDC_OP_FIT_24_BITS, call->width, call->is_signed,
                                    argument(call, i), LDC_NO_NODE);
    LdcNodeId product = ldc_node_binary(call->nodes, LDC_OP_MULTIPLY, factors[0], factors[1]);
    return call->variant ? ldc_node_binary(call->nodes, LDC_OP_ADD, product, argument(call, 2))
                         : product;
}

static LdcNodeId multiply_add(const Call *call)
{
    LdcNodeId factor = argument(call, 0);
    LdcNodeId product = float_operation(call, LDC_OP_FLOAT_MULTIPLY, factor, argument(call, 1));
    return float_operation(call, LDC_OP_FLOAT_ADD, product, argument(call, 2));
}

static LdcNodeId round_toward_infinity(const Call *call)
{
    bool upward = call->variant;
    LdcNodeId value = upward ? negated(call, argument(call, 0)) : argument(call, 0);
    value = float_operation(call, LDC_OP_FLOAT_FLOOR, value, LDC_NO_NODE);
    return upward ? negated(call, value) : value;
}

// A vector's lane is chosen by the top bit, a scalar by any bit.
static LdcNodeId choose(const Call *call)
{
    LdcRelation relation = ldc_ir_is_vector(call->call) ? LDC_LESS : LDC_LESS | LDC_GREATER;
    LdcNodeId condition = ldc_node_compare(call->nodes, relation, argument(call, 2), 0);
    LdcNodeId if_true = argument(call, 1);
    return ldc_node_select(call->nodes, condition, if_true, argument(call, 0));
}

static LdcNodeId any_or_all(const Call *call)
{
    LLVMValueRef vector = LLVMGetOperand(call->call, 0);
    LdcNodeId result = LDC_NO_NODE;
    for (unsigned i = 0; i < ldc_ir_lane_count(vector); i++) {
        LdcNodeId set =
            ldc_node_compare(call->nodes, LDC_LESS, ldc_slicer_value(call->slicer, vector, i), 0);
        result = i ? ldc_node_binary(call->nodes, (LdcOperation)call->variant, result, set) : set;
    }
    return ldc_node_resize(call->nodes, result, call->width, false);
}

static LdcNodeId convert(const Call *call)
{
    const char *name = call->callee.name;
    bool to_signed = name[strlen("convert_")] != 'u';
    bool from_float = ldc_ir_precision(ldc_ir_lane_type(LLVMGetOperand(call->call, 0)));
    bool truncates = !strstr(name, "_rt") || strstr(name, "_rtz");
    if (call->precision) {
        LdcOperation integer =
            call->is_signed ? LDC_OP_FLOAT_FROM_SIGNED : LDC_OP_FLOAT_FROM_UNSIGNED;
        return float_operation(call, from_float ? LDC_OP_FLOAT_NARROW : integer, argument(call, 0),
                               LDC_NO_NODE);
    }
    if (from_float && truncates)
        return ldc_node_apply(call->nodes, LDC_OP_FLOAT_TO_INTEGER, call->width, to_signed,
                              argument(call, 0), LDC_NO_NODE);
    if (from_float || strstr(name, "_sat"))
        return ldc_slicer_unmodelled(call->slicer, call->call, call->lane);
    return ldc_node_resize(call->nodes, argument(call, 0), call->width, call->is_signed);
}

// All that is known of an image's size is that it is not zero.
static LdcNodeId image_size(const Call *call)
{
    LdcNodeId any = ldc_node_opaque(call->nodes, call->width);
    return ldc_node_with_constant(call->nodes, LDC_OP_SIGNED_MAXIMUM, any, 1);
}

static LdcNodeId first_argument(const Call *call)
{
    return argument(call, 0);
}

static LdcNodeId memory_contents(const Call *call)
{
    return ldc_slicer_memory_contents(
        call->slicer, LLVMGetOperand(call->call, (unsigned)call->variant), call->width);
}

static const struct {
    const char *pattern;
    LdcNodeId (*translate)(const Call *call);
    unsigned least_arguments;
    int variant;
} builtins[] = {
    {"get_global_id", grid_query, 1, LDC_OP_GLOBAL_ID},
    {"get_local_id", grid_query, 1, LDC_OP_LOCAL_ID},
    {"get_group_id", grid_query, 1, LDC_OP_GROUP_ID},
    {"get_global_size", grid_query, 1, LDC_OP_GLOBAL_SIZE},
    {"get_global_offset", grid_query, 1, LDC_OP_GLOBAL_OFFSET},
    {"get_local_size", grid_query, 1, LDC_OP_LOCAL_SIZE},
    {"get_enqueued_local_size", grid_query, 1, LDC_OP_ENQUEUED_LOCAL_SIZE},
    {"get_num_groups", grid_query, 1, LDC_OP_GROUP_COUNT},
    {"get_work_dim", dimensions, 0, 0},
    {"get_global_linear_id", linear_id, 0, LDC_OP_GLOBAL_ID},
    {"get_local_linear_id", linear_id, 0, LDC_OP_LOCAL_ID},
    {"min", extreme, 2, false},
    {"fmin", extreme, 2, false},
    {"max", extreme, 2, true},
    {"fmax", extreme, 2, true},
    {"clamp", clamp, 3, 0},
    {"abs", absolute, 1, 0},
    {"fabs", absolute, 1, 0},
    {"mul24", multiply_24_bits, 2, false},
    {"mad24", multiply_24_bits, 3, true},
    {"mad", multiply_add, 3, 0},
    {"fma", multiply_add, 3, 0},
    {"llvm.fmuladd.*", multiply_add, 3, 0},
    {"floor", round_toward_infinity, 1, false},
    {"ceil", round_toward_infinity, 1, true},
    {"select", choose, 3, 0},
    {"any", any_or_all, 1, LDC_OP_OR},
    {"all", any_or_all, 1, LDC_OP_AND},
    {"convert_*", convert, 1, 0},
    {"llvm.expect.*", first_argument, 1, 0},
    {"get_image_width", image_size, 1, 0},
    {"get_image_height", image_size, 1, 0},
    {"get_image_depth", image_size, 1, 0},
    {"read_image*", memory_contents, 1, 0},
    {"atom*", memory_contents, 1, 0},
    {"vload*", memory_contents, 2, 1},
};

// Whether the result depends on the arguments alone, so that equal calls give equal values.
static bool is_pure(const LdcCallee *callee)
{
    return *callee->signature && !strstr(callee->name, "group_") &&
           !g_str_has_prefix(callee->name, "get_");
}

LdcNodeId ldc_slicer_call(LdcSlicer *slicer, LLVMValueRef instruction, unsigned lane)
{
    LLVMTypeRef type = ldc_ir_lane_type(instruction);
    Call call = {.slicer = slicer,
                 .nodes = &slicer->nodes,
                 .call = instruction,
                 .callee = ldc_ir_callee(instruction),
                 .lane = lane,
                 .width = ldc_ir_node_width(type),
                 .precision = ldc_ir_precision(type)};
    call.is_signed = ldc_callee_takes_signed(&call.callee);
    bool is_builtin = *call.callee.signature || g_str_has_prefix(call.callee.name, "llvm.");
    for (size_t i = 0; is_builtin && i < G_N_ELEMENTS(builtins); i++)
        if (LLVMGetNumArgOperands(instruction) >= builtins[i].least_arguments &&
            g_pattern_match_simple(builtins[i].pattern, call.callee.name)) {
            call.variant = builtins[i].variant;
            return builtins[i].translate(&call);
        }
    return is_pure(&call.callee) ? ldc_slicer_unmodelled(slicer, instruction, lane)
                                 : ldc_node_opaque(call.nodes, call.width);
}
