// Lowers loads and stores, and the built-in functions that take an address or an image.
#include "analyzer/kernels/frontends/compile/lowering/lowering.h"

#define ARGUMENT(index) ldc_lower_operand(lowering, call, index, 0)

static unsigned flags_of(LLVMValueRef pointer, unsigned alignment)
{
    bool is_global = LLVMGetTypeKind(LLVMTypeOf(pointer)) == LLVMPointerTypeKind &&
                     LLVMGetPointerAddressSpace(LLVMTypeOf(pointer)) == LDC_SPACE_GLOBAL;
    unsigned logarithm = (unsigned)__builtin_ctz(MAX(alignment, 1) | 128);
    return (is_global ? LDC_BODY_GLOBAL : 0) | logarithm << LDC_BODY_ALIGNMENT_SHIFT;
}

static unsigned flags_of_access(const LdcLowering *lowering, LLVMValueRef access,
                                LLVMValueRef pointer)
{
    unsigned flags = flags_of(pointer, LLVMGetAlignment(access));
    if (LLVMGetVolatile(access))
        flags |= LDC_BODY_VOLATILE | (lowering->language->volatile_is_atomic ? LDC_BODY_ATOMIC : 0);
    return flags | (LLVMGetOrdering(access) != LLVMAtomicOrderingNotAtomic ? LDC_BODY_ATOMIC : 0);
}

static bool is_fixed(LLVMValueRef value, unsigned depth)
{
    bool derives = LLVMIsACastInst(value) || LLVMIsAGetElementPtrInst(value) ||
                   ldc_ir_opcode(value) == LLVMAdd;
    for (int i = 0; derives && i < LLVMGetNumOperands(value); i++)
        derives = depth > 0 && is_fixed(LLVMGetOperand(value, (unsigned)i), depth - 1);
    return derives || LLVMIsAConstant(value);
}

// An optimizer moves a load ahead of its condition only where the address is surely valid.
static bool may_be_speculative(const LdcLowering *lowering, LLVMValueRef load)
{
    LLVMValueRef pointer = LLVMGetOperand(load, 0);
    return lowering->language->is_optimized && is_fixed(pointer, 6) && !LLVMGetVolatile(load) &&
           g_str_has_prefix(LLVMGetValueName2(load, &(size_t){0}), LDC_IR_EARLY_LOAD);
}

static void load_lanes(LdcLowering *lowering, LLVMValueRef result, LdcValueId address,
                       unsigned width, unsigned flags)
{
    LdcValueId *lanes = ldc_lower_results(lowering, result);
    for (unsigned i = 0; width && width % 8 == 0 && i < ldc_ir_lane_count(result); i++)
        lanes[i] = LDC_EMIT_1(lowering, LDC_BODY_LOAD, width, flags, i * width / 8, address);
}

void ldc_lower_load(LdcLowering *lowering, LLVMValueRef load)
{
    LLVMValueRef pointer = LLVMGetOperand(load, 0);
    load_lanes(lowering, load, ldc_lower_lane(lowering, pointer, 0),
               ldc_lower_width(lowering, load),
               flags_of_access(lowering, load, pointer) |
                   (may_be_speculative(lowering, load) ? LDC_BODY_SPECULATIVE : 0));
}

// Clang makes `p[i].x = 1` a load and a store of the whole vector. The other lanes are no access,
// and neither is the padding of a 3-vector.
static bool is_left_alone(LdcLowering *lowering, LLVMValueRef store, unsigned lane,
                          LdcValueId last_write)
{
    LLVMValueRef vector = LLVMGetOperand(store, 0);
    if (!LLVMIsAInsertElementInst(vector) && !LLVMIsAShuffleVectorInst(vector))
        return false;
    unsigned source_lane = lane;
    LLVMValueRef source = ldc_ir_lane_source(vector, &source_lane);
    if (!source)
        return lane == 3 && ldc_lower_lane(lowering, vector, lane) == LDC_BODY_NO_OPERAND;
    return LLVMIsALoadInst(source) && LLVMGetOperand(source, 0) == LLVMGetOperand(store, 1) &&
           source_lane == lane && ldc_lower_lane(lowering, source, lane) > last_write;
}

static bool is_piece_of_struct(LLVMValueRef pointer)
{
    return strstr(LLVMGetValueName2(pointer, &(size_t){0}), "sroa_");
}

// The operand that is uninitialized if storing the value is a fault even though it is only a copy.
// A part of a struct may be padding, and a vector may have lanes that are not used.
static LdcValueId copied_output(LdcLowering *lowering, LLVMValueRef value, LLVMValueRef pointer)
{
    unsigned count = ldc_ir_lane_count(value);
    if (is_piece_of_struct(pointer) ||
        (lowering->language->is_optimized && !ldc_ir_precision(LLVMTypeOf(value))))
        return LDC_BODY_NO_OPERAND;
    LdcValueId all = ldc_lower_lane(lowering, value, 0);
    for (unsigned i = 1; i < count - (count == 4); i++)
        all = LDC_EMIT_2(lowering, LDC_BODY_ALL_UNSET, 1, 0, 0, all,
                         ldc_lower_lane(lowering, value, i));
    return all;
}

void ldc_lower_store(LdcLowering *lowering, LLVMValueRef store)
{
    LLVMValueRef value = LLVMGetOperand(store, 0), pointer = LLVMGetOperand(store, 1);
    LdcValueId address = ldc_lower_lane(lowering, pointer, 0), last_write = lowering->last_write;
    unsigned width = ldc_lower_width(lowering, value);
    unsigned flags = flags_of_access(lowering, store, pointer);
    if (!width || width % 8) {
        LDC_EMIT_1(lowering, LDC_BODY_CLOBBER, 0, flags, 0, address);
        return;
    }
    // To ask about lanes that are left alone would make a read of them.
    bool is_partial = false;
    for (unsigned i = 0; i < ldc_ir_lane_count(value); i++)
        is_partial |= is_left_alone(lowering, store, i, last_write) &&
                      ldc_lower_lane(lowering, value, i) != LDC_BODY_NO_OPERAND;
    LdcValueId output = is_partial ? LDC_BODY_NO_OPERAND : copied_output(lowering, value, pointer);
    for (unsigned i = 0; i < ldc_ir_lane_count(value); i++)
        if (!is_left_alone(lowering, store, i, last_write))
            LDC_EMIT_3(lowering, LDC_BODY_STORE, width, flags, i * width / 8, address,
                       ldc_lower_lane(lowering, value, i), output);
}

// vloadn(offset, p) and vstoren(data, offset, p). The values of halves are not followed.
static void lower_vector_access(LdcLowering *lowering, LLVMValueRef call, const char *name,
                                bool stores)
{
    LLVMValueRef data = stores ? LLVMGetOperand(call, 0) : call;
    LLVMValueRef offset = LLVMGetOperand(call, stores), pointer = LLVMGetOperand(call, stores + 1U);
    bool of_halves = strstr(name, "_half");
    unsigned width = of_halves ? 16 : ldc_lower_width(lowering, data);
    unsigned count = ldc_ir_lane_count(data), flags = flags_of(pointer, width / 8);
    unsigned step = count == 3 && strstr(name, "a_half") ? 4 : count;
    LdcValueId address =
        LDC_EMIT_2(lowering, LDC_BODY_INDEX, ldc_lower_width(lowering, offset), 0, step * width / 8,
                   ldc_lower_lane(lowering, pointer, 0), ldc_lower_lane(lowering, offset, 0));
    if (!stores) {
        load_lanes(lowering, call, address, width, flags);
        LdcValueId *lanes = g_hash_table_lookup(lowering->lanes, call);
        for (unsigned i = 0; of_halves && i < count; i++)
            lanes[i] = LDC_EMIT_3(lowering, LDC_BODY_MIX, 32, 0, 0, lanes[i], lanes[i], lanes[i]);
        return;
    }
    LdcValueId output = copied_output(lowering, data, pointer);
    for (unsigned i = 0; i < count; i++) {
        LdcValueId lane = ldc_lower_lane(lowering, data, i);
        if (of_halves)
            lane =
                LDC_EMIT_3(lowering, LDC_BODY_MIX, 16, LDC_BODY_SPECULATIVE, 1, lane, lane, lane);
        LDC_EMIT_3(lowering, LDC_BODY_STORE, width, flags, i * width / 8, address, lane, output);
    }
}

// Such a function as sincos() stores a second result through its last argument.
static void lower_two_results(LdcLowering *lowering, LLVMValueRef call, const LdcCallee *callee)
{
    unsigned last = LLVMGetNumArgOperands(call) - 1, width = 8 * ldc_ir_second_result_size(call);
    LdcValueId *lanes = ldc_lower_results(lowering, call);
    for (unsigned i = 0; i < ldc_ir_lane_count(call); i++) {
        LdcValueId first = ldc_lower_operand(lowering, call, 0, i),
                   second = ldc_lower_operand(lowering, call, last - 1, i);
        lanes[i] = LDC_EMIT_3(lowering, LDC_BODY_MIX, width, 0, g_str_hash(callee->name), first,
                              second, second);
        LDC_EMIT_2(lowering, LDC_BODY_STORE, width, flags_of(LLVMGetOperand(call, last), 1),
                   i * width / 8, ARGUMENT(last),
                   LDC_EMIT_3(lowering, LDC_BODY_MIX, width, 0, 0, lanes[i], first, second));
    }
}

static LdcValueId atomic_result(LdcLowering *lowering, LLVMValueRef call, const LdcCallee *callee,
                                const char *verb, LdcValueId old, unsigned width)
{
    static const struct {
        const char *verb;
        LdcBodyOpcode opcode;
    } steps[] = {{"add", LDC_BODY_ADD},     {"sub", LDC_BODY_SUBTRACT}, {"and", LDC_BODY_AND},
                 {"or", LDC_BODY_OR},       {"xor", LDC_BODY_XOR},      {"inc", LDC_BODY_ADD},
                 {"dec", LDC_BODY_SUBTRACT}};
    unsigned count = LLVMGetNumArgOperands(call);
    LdcValueId operand = count > 1 ? ARGUMENT(1) : ldc_lower_number(lowering, 1);
    bool is_float = count > 1 && ldc_ir_precision(LLVMTypeOf(LLVMGetOperand(call, 1)));
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
        if (g_str_has_prefix(verb, steps[i].verb))
            return LDC_EMIT_2(lowering, steps[i].opcode, width, is_float ? LDC_BODY_FLOAT : 0, 0,
                              old, operand);
    if (g_str_equal(verb, "cmpxchg") && count > 2)
        return LDC_EMIT_3(
            lowering, LDC_BODY_SELECT, width, 0, 0,
            LDC_EMIT_2(lowering, LDC_BODY_COMPARE, width, 0, LDC_BODY_EQUAL, old, operand),
            ARGUMENT(2), old);
    // The operand's type is the last in the mangled name.
    if ((g_str_equal(verb, "min") || g_str_equal(verb, "max")) && !is_float)
        return LDC_EMIT_2(
            lowering, LDC_BODY_FUNCTION, width,
            strchr("il", callee->signature[strlen(callee->signature) - 1]) ? LDC_BODY_SIGNED : 0,
            verb[1] == 'i' ? LDC_BODY_CALL_min : LDC_BODY_CALL_max, old, operand);
    return g_regex_match_simple("^(xchg|exchange|store|init)", verb, 0, 0) ? operand
                                                                           : LDC_BODY_NO_OPERAND;
}

// The simulator interrupts a work-item only at barriers, so a load and a store are atomic together.
static void lower_atomic(LdcLowering *lowering, LLVMValueRef call, const LdcCallee *callee)
{
    const char *verb = strchr(callee->name, '_') + 1;
    verb += g_str_has_prefix(verb, "fetch_") ? strlen("fetch_") : 0;
    bool has_expected = g_str_has_prefix(verb, "compare_exchange");
    bool has_result = ldc_lower_width(lowering, call) && !has_expected;
    unsigned last = LLVMGetNumArgOperands(call) - 1;
    unsigned width =
        g_str_has_prefix(verb, "flag")
            ? 32
            : ldc_lower_width(
                  lowering, has_result ? call : LLVMGetOperand(call, MIN(1U + has_expected, last)));
    unsigned flags = flags_of(LLVMGetOperand(call, 0), width / 8) | LDC_BODY_ATOMIC;
    LdcValueId address = ARGUMENT(0), *result = ldc_lower_results(lowering, call);
    LdcValueId old = LDC_EMIT_1(lowering, LDC_BODY_LOAD, width, flags, 0, address);
    if (!g_str_has_prefix(verb, "load"))
        LDC_EMIT_2(lowering, LDC_BODY_STORE, width,
                   flags | (strstr(verb, "xch") ? LDC_BODY_EXCHANGES : 0), 0, address,
                   atomic_result(lowering, call, callee, verb, old, width));
    if (has_expected && last > 0)
        LDC_EMIT_1(lowering, LDC_BODY_CLOBBER, 0, 0, 0, ARGUMENT(1));
    // An unknown outcome still tells that it came from an atomic.
    *result = has_result && ldc_lower_width(lowering, call) == width
                  ? old
                  : LDC_EMIT_1(lowering, LDC_BODY_MIX, 1, LDC_BODY_SPECULATIVE, 0, old);
}

// The dimensions that have no layer, from the image's type in the mangled name. 0 where unknown.
static unsigned dimensions_of(const LdcCallee *callee)
{
    const char *type = strstr(callee->signature, "ocl_image");
    return type && strchr("123", type[strlen("ocl_image")])
               ? (unsigned)(type[strlen("ocl_image")] - '0')
               : 0;
}

static void lower_image_size(LdcLowering *lowering, LLVMValueRef call, const LdcCallee *callee)
{
    static const char *const queries[] = {"width", "height", "depth", "array_size", "dim"};
    for (unsigned i = 0; i < G_N_ELEMENTS(queries); i++) {
        if (!g_str_equal(callee->name + strlen("get_image_"), queries[i]))
            continue;
        LdcValueId *lanes = ldc_lower_results(lowering, call);
        unsigned count = ldc_ir_lane_count(call);
        for (unsigned lane = 0; lane < MIN(count, 3); lane++)
            lanes[lane] =
                LDC_EMIT_1(lowering, LDC_BODY_IMAGE_SIZE, ldc_lower_width(lowering, call), 0,
                           count > 1 ? lane
                           : i < 3   ? i
                                     : MIN(dimensions_of(callee), 2),
                           ARGUMENT(0));
    }
}

// A read's lanes depend on its checks, which are dropped with it if no lane is used.
static void lower_pixel(LdcLowering *lowering, LLVMValueRef call, const LdcCallee *callee,
                        bool writes)
{
    bool has_sampler = strstr(callee->signature, "ocl_sampler");
    unsigned count = LLVMGetNumArgOperands(call);
    LLVMValueRef coordinates = LLVMGetOperand(call, MIN(1U + has_sampler, count - 1));
    // Floats may be meant to fall between pixels, and a further argument is a level or a sample.
    bool is_checked =
        !ldc_ir_precision(ldc_ir_lane_type(coordinates)) && count == 2U + has_sampler + writes;
    LdcValueId checked = LDC_BODY_NO_OPERAND;
    for (unsigned i = 0; is_checked && i < dimensions_of(callee); i++) {
        LdcValueId check = LDC_EMIT_3(lowering, LDC_BODY_PIXEL, 32, writes ? LDC_BODY_WRITES : 0, i,
                                      ARGUMENT(0), ldc_lower_lane(lowering, coordinates, i),
                                      has_sampler ? ARGUMENT(1) : ldc_lower_number(lowering, 0));
        checked = LDC_EMIT_2(lowering, LDC_BODY_MIX, 32, LDC_BODY_SPECULATIVE, 0, checked, check);
    }
    LdcValueId *lanes = ldc_lower_results(lowering, call);
    for (unsigned i = 0; !writes && i < ldc_ir_lane_count(call); i++)
        lanes[i] = checked;
    // An image may have fewer channels than the colour has lanes.
    if (writes)
        LDC_EMIT_1(lowering, LDC_BODY_OUTPUT, 32, 0, 0,
                   copied_output(lowering, LLVMGetOperand(call, count - 1), call));
}

bool ldc_lower_memory_call(LdcLowering *lowering, LLVMValueRef call, const LdcCallee *callee)
{
    const char *name = callee->name;
    unsigned count = LLVMGetNumArgOperands(call);
    bool is_built_in = *callee->signature && count > 0;
    if (LLVMIsAMemIntrinsic(call))
        LDC_EMIT_3(lowering, LLVMIsAMemSetInst(call) ? LDC_BODY_FILL : LDC_BODY_COPY_BYTES, 8,
                   flags_of(LLVMGetOperand(call, 0), 1),
                   is_piece_of_struct(LLVMGetOperand(call, 0)), ARGUMENT(0), ARGUMENT(1),
                   ARGUMENT(2));
    else if (is_built_in && count == 2 && g_str_has_prefix(name, "vload"))
        lower_vector_access(lowering, call, name, false);
    else if (is_built_in && count == 3 && g_str_has_prefix(name, "vstore"))
        lower_vector_access(lowering, call, name, true);
    else if (is_built_in &&
             (g_str_has_prefix(name, "atom_") || g_str_has_prefix(name, "atomic_")) &&
             ldc_ir_is_reference(LLVMGetOperand(call, 0)))
        lower_atomic(lowering, call, callee);
    else if (ldc_ir_second_result_size(call))
        lower_two_results(lowering, call, callee);
    else if (is_built_in && g_str_has_prefix(name, "get_image_"))
        lower_image_size(lowering, call, callee);
    else if (is_built_in &&
             (g_str_has_prefix(name, "read_image") || g_str_has_prefix(name, "write_image")))
        lower_pixel(lowering, call, callee, *name == 'w');
    else if (count == 1 && g_str_equal(name, "__translate_sampler_initializer"))
        *ldc_lower_results(lowering, call) = ARGUMENT(0);
    else
        return false;
    return true;
}
