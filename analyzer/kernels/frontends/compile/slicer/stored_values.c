// Works out for each store where a NaN or an infinity in its value can come from.
//
// An integer is taken for the bits of a float, as PTX and as_float() move floats that way.
#include "analyzer/kernels/frontends/compile/slicer/ir.h"
#include "analyzer/kernels/frontends/compile/slicer/slicer.h"
#include "analyzer/kernels/kernels.h"

#include <math.h>

// Beside LdcStoreTraits: the value is infinite where an input of the launch is.
enum { FROM_INPUT = LDC_STORE_RELOADS << 1 };

enum {
    CONSTANTS = LDC_STORE_CONSTANT_NAN | LDC_STORE_CONSTANT_INFINITY,
    ANYTHING = LDC_STORE_MAKES_NAN | LDC_STORE_MAKES_INFINITY,
    INFINITE = LDC_STORE_MAKES_INFINITY | LDC_STORE_CONSTANT_INFINITY | LDC_STORE_FROM_VARIABLE,
};

enum { NO_ADDRESS = 0, SEVERAL_ADDRESSES = -1 };

// In `p[i] = sqrt(x); p[i] += 1;` the second store makes no NaN, though it may store one. So what
// the kernel loads back from a buffer is kept apart, with the address that it came from.
typedef struct {
    unsigned own, reloaded;
    int64_t address;
} Traits;

// A buffer or a variable.
typedef struct {
    unsigned initial, stored;
    bool *follows_store;         // of a buffer that is written: by block
    LLVMBasicBlockRef stored_in; // the block in hand, once a store has been passed there
} Object;

typedef struct {
    LdcSlicer *slicer;
    GHashTable *values, *objects;
    bool has_changed;
} Finder;

typedef enum {
    COPIES,
    FORGETS,
    OVERFLOWS,
    ADDS,
    MULTIPLIES,
    MULTIPLIES_AND_ADDS,
    DIVIDES,
    NEEDS_FINITE,
    COMPUTES,
    COMPUTES_BITS,
    HAS_DOMAIN,
    GIVES_NAN,
} Effect;

typedef struct {
    Effect effect;
    unsigned skipped; // a bit for each operand that is an index or a condition
} Operation;

#define ALL_BUT(index) (~(1U << (index)))

// The first match counts. A function that is not listed is taken to give NaN outside some domain,
// as sqrt() does.
static const struct {
    const char *patterns;
    Operation operation;
} builtins[] = {
    {"vload* read_image* async_work_group_* llvm.mem*", {COPIES, ~0U}},
    {"vstore*_half* ldexp pown", {OVERFLOWS, ALL_BUT(0)}},
    {"vstore* shuffle *group_broadcast* *sub_group_shuffle* llvm.expect.*", {COPIES, ALL_BUT(0)}},
    {"write_image*", {COPIES, 1U << 1}},
    {"select bitselect shuffle2", {COPIES, 1U << 2}},
    {"atom*xchg atomic_*exchange* atomic_load* atomic_store* atomic_init", {COPIES, 0}},
    {"fabs copysign floor ceil trunc round rint min max fmin fmax m??mag clamp", {COPIES, 0}},
    {"cbrt tanh asinh atan* erf* *group_*_min *group_*_max", {COPIES, 0}},
    {"get_* is* any all sign* step", {FORGETS, 0}},
    {"exp* native_exp* half_exp* *recip sinh cosh hypot degrees radians *length", {OVERFLOWS, 0}},
    {"convert_float* convert_double* convert_half*", {OVERFLOWS, 0}},
    {"convert_*", {FORGETS, 0}},
    {"mad fma llvm.fmuladd.*", {MULTIPLIES_AND_ADDS, 0}},
    {"sin cos tan sinpi cospi native_sin native_cos half_sin half_cos sincos", {NEEDS_FINITE, 0}},
    {"atom* *group_* dot cross mix *distance", {COMPUTES, 0}},
    {"nan", {GIVES_NAN, ~0U}},
};

static Operation find_builtin(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(builtins); i++) {
        g_auto(GStrv) patterns = g_strsplit(builtins[i].patterns, " ", -1);
        for (char **pattern = patterns; *pattern; pattern++)
            if (g_pattern_match_simple(*pattern, name))
                return builtins[i].operation;
    }
    return (Operation){HAS_DOMAIN, 0};
}

static Operation find_operation(LLVMValueRef instruction)
{
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMCall: {
        LdcCallee callee = ldc_ir_callee(instruction);
        bool is_from_integer = g_str_has_prefix(callee.name, "convert_") &&
                               LLVMGetNumArgOperands(instruction) == 1 &&
                               !ldc_ir_precision(ldc_ir_lane_type(LLVMGetOperand(instruction, 0)));
        return is_from_integer ? (Operation){FORGETS, 0} : find_builtin(callee.name);
    }
    case LLVMLoad:
    case LLVMStore:
    case LLVMPHI:
    case LLVMFreeze:
    case LLVMBitCast:
    case LLVMFNeg:
    case LLVMFPExt:
    case LLVMOr:
    case LLVMShuffleVector:
    case LLVMExtractValue:
    case LLVMInsertValue:
        return (Operation){COPIES, 0};
    case LLVMSelect:
        return (Operation){COPIES, 1U << 0};
    case LLVMExtractElement:
        return (Operation){COPIES, 1U << 1};
    case LLVMInsertElement:
        return (Operation){COPIES, 1U << 2};
    case LLVMAnd:
        for (unsigned i = 0; i < 2; i++)
            if (ldc_ir_is_choice_mask(LLVMGetOperand(instruction, i)))
                return (Operation){COPIES, 1U << i};
        return (Operation){COMPUTES_BITS, 0};
    case LLVMFAdd:
    case LLVMFSub:
        return (Operation){ADDS, 0};
    case LLVMFMul:
        return (Operation){MULTIPLIES, 0};
    case LLVMFDiv:
        return (Operation){DIVIDES, 0};
    case LLVMFRem:
        return (Operation){HAS_DOMAIN, 0};
    case LLVMFPTrunc:
        return (Operation){OVERFLOWS, 0};
    case LLVMICmp:
    case LLVMFCmp:
    case LLVMSIToFP:
    case LLVMUIToFP:
    case LLVMFPToSI:
    case LLVMFPToUI:
    case LLVMGetElementPtr:
        return (Operation){FORGETS, 0};
    default:
        return (Operation){COMPUTES_BITS, 0};
    }
}

static unsigned traits_of_bits(LLVMValueRef integer)
{
    static const uint64_t infinities[] = {[2] = 0x7c00, [4] = 0x7f800000, [8] = 0x7ff0000000000000};
    unsigned width = LLVMGetIntTypeWidth(LLVMTypeOf(integer));
    if (width != 16 && width != 32 && width != 64)
        return 0;
    uint64_t magnitude = LLVMConstIntGetZExtValue(integer) & UINT64_MAX >> (65 - width);
    return magnitude > infinities[width / 8]    ? LDC_STORE_CONSTANT_NAN
           : magnitude == infinities[width / 8] ? LDC_STORE_CONSTANT_INFINITY
                                                : 0;
}

static unsigned traits_of_constant(LLVMValueRef constant)
{
    if (LLVMIsAConstantFP(constant)) {
        double number = LLVMConstRealGetDouble(constant, &(LLVMBool){0});
        return isnan(number)   ? LDC_STORE_CONSTANT_NAN
               : isinf(number) ? LDC_STORE_CONSTANT_INFINITY
                               : 0;
    }
    if (LLVMIsAConstantInt(constant))
        return traits_of_bits(constant);
    bool has_elements = LLVMIsAConstantDataSequential(constant) || LLVMIsAConstantArray(constant) ||
                        LLVMIsAConstantStruct(constant) || LLVMIsAConstantVector(constant);
    unsigned traits = 0;
    LLVMValueRef element;
    for (unsigned i = 0; has_elements && (element = LLVMGetAggregateElement(constant, i)); i++)
        traits |= traits_of_constant(element);
    return traits;
}

static void note_constant_nan(const Finder *finder, LLVMValueRef value, Traits traits,
                              bool is_source)
{
    if ((traits.own | traits.reloaded) & LDC_STORE_CONSTANT_NAN)
        g_hash_table_insert(finder->slicer->constant_nans, value, GINT_TO_POINTER(is_source));
}

static Traits traits_of(const Finder *finder, LLVMValueRef value)
{
    if (ldc_ir_is_reference(value))
        return (Traits){0};
    if (LLVMIsAConstant(value)) {
        Traits traits = {.own = traits_of_constant(value)};
        note_constant_nan(finder, value, traits, true);
        return traits;
    }
    if (LLVMIsAArgument(value))
        return (Traits){.own = FROM_INPUT};
    const Traits *known = g_hash_table_lookup(finder->values, value);
    return known ? *known : (Traits){0};
}

static void join(Traits *traits, Traits other)
{
    traits->own |= other.own;
    traits->reloaded |= other.reloaded;
    if (other.address != NO_ADDRESS && other.address != traits->address)
        traits->address = traits->address == NO_ADDRESS ? other.address : SEVERAL_ADDRESSES;
}

// What an operation does that makes a NaN of an infinity in this operand.
static unsigned if_infinite(const Finder *finder, LLVMValueRef user, unsigned index)
{
    if (index >= (unsigned)LLVMGetNumOperands(user))
        return 0;
    Traits traits = traits_of(finder, LLVMGetOperand(user, index));
    unsigned all = traits.own | traits.reloaded;
    return all & INFINITE     ? LDC_STORE_MAKES_NAN | LDC_STORE_MAKES_NAN_OF_INFINITY
           : all & FROM_INPUT ? LDC_STORE_MAKES_NAN_OF_INFINITY
                              : 0;
}

// Whether each of its lanes is a constant that is finite and not zero.
static bool is_plain_number(LLVMValueRef user, unsigned index)
{
    if (index >= (unsigned)LLVMGetNumOperands(user))
        return false;
    LLVMValueRef operand = LLVMGetOperand(user, index);
    for (unsigned i = 0; i < ldc_ir_lane_count(operand); i++) {
        unsigned lane = i;
        LLVMValueRef value = ldc_ir_lane_source(operand, &lane);
        if (!value || !LLVMIsAConstantFP(value) ||
            !isnormal(LLVMConstRealGetDouble(value, &(LLVMBool){0})))
            return false;
    }
    return true;
}

static unsigned made_by_product(const Finder *finder, LLVMValueRef user)
{
    return is_plain_number(user, 0) || is_plain_number(user, 1)
               ? 0
               : if_infinite(finder, user, 0) | if_infinite(finder, user, 1);
}

static unsigned made_by(const Finder *finder, LLVMValueRef user, Effect effect)
{
    switch (effect) {
    case COPIES:
    case FORGETS:
        return 0;
    case OVERFLOWS:
        return LDC_STORE_MAKES_INFINITY;
    case ADDS:
        return LDC_STORE_MAKES_INFINITY |
               (if_infinite(finder, user, 0) & if_infinite(finder, user, 1));
    case MULTIPLIES:
        return LDC_STORE_MAKES_INFINITY | made_by_product(finder, user);
    case MULTIPLIES_AND_ADDS:
        return LDC_STORE_MAKES_INFINITY | made_by_product(finder, user) |
               if_infinite(finder, user, 2);
    case DIVIDES:
        return is_plain_number(user, 0) || is_plain_number(user, 1)
                   ? LDC_STORE_MAKES_INFINITY
                   : ANYTHING | LDC_STORE_LEAVES_DOMAIN;
    case NEEDS_FINITE:
        return if_infinite(finder, user, 0);
    case COMPUTES:
    case COMPUTES_BITS:
        return ANYTHING;
    case HAS_DOMAIN:
        return ANYTHING | LDC_STORE_LEAVES_DOMAIN;
    case GIVES_NAN:
        return LDC_STORE_CONSTANT_NAN;
    }
    return ANYTHING;
}

static unsigned initial_traits(LLVMValueRef origin)
{
    if (LLVMIsAArgument(origin))
        return FROM_INPUT;
    if (!LLVMIsAGlobalVariable(origin))
        return ldc_ir_opcode(origin) && !LLVMIsAAllocaInst(origin) ? LDC_STORE_FROM_VARIABLE : 0;
    if (LLVMIsGlobalConstant(origin) && LLVMGetInitializer(origin))
        return traits_of_constant(LLVMGetInitializer(origin));
    // An earlier launch, or the host, may have written it.
    bool outlives_launch = LLVMGetPointerAddressSpace(LLVMTypeOf(origin)) != LDC_SPACE_LOCAL &&
                           !g_str_equal(LLVMGetValueName2(origin, &(size_t){0}), LDC_IR_ELSEWHERE);
    return outlives_launch ? LDC_STORE_FROM_VARIABLE : 0;
}

static Object *find_object(Finder *finder, LLVMValueRef origin)
{
    Object *object = g_hash_table_lookup(finder->objects, origin);
    if (!object) {
        g_hash_table_insert(finder->objects, origin, object = g_new0(Object, 1));
        object->initial = initial_traits(origin);
    }
    return object;
}

static void object_free(void *data)
{
    g_free(((Object *)data)->follows_store);
    g_free(data);
}

static int64_t *row_of(const Finder *finder, const LdcAccessedObject *accessed)
{
    return ldc_slicer_row(finder->slicer, accessed->row);
}

static int64_t address_of(const Finder *finder, const LdcAccessedObject *accessed)
{
    const int64_t *row = row_of(finder, accessed);
    return (row[LDC_COLUMN_PARAMETER] + 1) << 32 | row[LDC_COLUMN_OFFSET];
}

static Traits load(Finder *finder, const LdcAccessedObject *accessed)
{
    const Object *object = find_object(finder, accessed->origin);
    if (accessed->row < 0)
        return (Traits){.own = object->initial | object->stored};
    bool reloads = object->stored_in == LLVMGetInstructionParent(accessed->instruction) ||
                   (object->follows_store &&
                    object->follows_store[row_of(finder, accessed)[LDC_COLUMN_BLOCK]]);
    return reloads ? (Traits){object->initial, object->stored, address_of(finder, accessed)}
                   : (Traits){.own = object->initial};
}

static void mark_blocks_after(Finder *finder, Object *object, LLVMBasicBlockRef block)
{
    if (!object->follows_store)
        object->follows_store = g_new0(bool, finder->slicer->blocks->len);
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    g_ptr_array_add(open, block);
    while (open->len > 0) {
        LLVMValueRef end =
            LLVMGetBasicBlockTerminator(g_ptr_array_steal_index(open, open->len - 1));
        for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++) {
            LLVMBasicBlockRef next = LLVMGetSuccessor(end, i);
            bool *follows = &object->follows_store[ldc_slicer_block_number(finder->slicer, next)];
            if (!*follows)
                g_ptr_array_add(open, next);
            finder->has_changed |= !*follows;
            *follows = true;
        }
    }
}

static void store(Finder *finder, const LdcAccessedObject *accessed, Traits traits)
{
    Object *object = find_object(finder, accessed->origin);
    unsigned all = traits.own | traits.reloaded | (traits.address ? LDC_STORE_RELOADS : 0);
    finder->has_changed |= all & ~object->stored;
    object->stored |= all;
    if (accessed->row < 0)
        return;
    object->stored_in = LLVMGetInstructionParent(accessed->instruction);
    mark_blocks_after(finder, object, object->stored_in);
    if (traits.address == address_of(finder, accessed))
        all = traits.own | LDC_STORE_RELOADS;
    row_of(finder, accessed)[LDC_COLUMN_TRAITS] = all & ~(unsigned)FROM_INPUT;
}

static void evaluate(Finder *finder, LLVMValueRef instruction, Operation operation,
                     const LdcAccessedObject *touches, const LdcAccessedObject *end)
{
    Traits traits = {0};
    for (unsigned i = 0;
         operation.effect != FORGETS && i < (unsigned)LLVMGetNumOperands(instruction); i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, i);
        // An integer that takes part in arithmetic is meant as a number.
        if (!(operation.skipped >> MIN(i, 31) & 1) &&
            !(operation.effect != COPIES && LLVMIsAConstant(operand) &&
              !ldc_ir_precision(ldc_ir_lane_type(operand))))
            join(&traits, traits_of(finder, operand));
    }
    bool is_source = operation.effect == GIVES_NAN;
    for (const LdcAccessedObject *accessed = touches; accessed < end; accessed++) {
        is_source |= !accessed->writes;
        if (!accessed->writes)
            join(&traits, load(finder, accessed));
    }
    if (operation.effect == COMPUTES_BITS) {
        traits.own &= ~(unsigned)CONSTANTS;
        traits.reloaded &= ~(unsigned)CONSTANTS;
    }
    traits.own |= made_by(finder, instruction, operation.effect);
    note_constant_nan(finder, instruction, traits, is_source);
    for (const LdcAccessedObject *accessed = touches; accessed < end; accessed++)
        if (accessed->writes)
            store(finder, accessed, traits);

    Traits *known = g_hash_table_lookup(finder->values, instruction);
    if (!known)
        g_hash_table_insert(finder->values, instruction, known = g_new0(Traits, 1));
    Traits old = *known;
    join(known, traits);
    finder->has_changed |= memcmp(&old, known, sizeof old) != 0;
}

static void forget_stores_in_block(void *origin, void *object, void *data)
{
    (void)origin, (void)data;
    ((Object *)object)->stored_in = NULL;
}

void ldc_slicer_describe_stored_values(LdcSlicer *slicer)
{
    g_autoptr(GHashTable) values = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) objects = g_hash_table_new_full(NULL, NULL, NULL, object_free);
    g_autoptr(GArray) operations = g_array_new(false, false, sizeof(Operation));
    Finder finder = {slicer, values, objects, true};
    const LdcAccessedObject *all = (const LdcAccessedObject *)slicer->accessed->data;
    while (finder.has_changed && slicer->accessed->len) {
        finder.has_changed = false;
        g_hash_table_foreach(objects, forget_stores_in_block, NULL);
        unsigned count = 0, next = 0;
        for (unsigned i = 0; i < slicer->blocks->len; i++)
            for (LLVMValueRef instruction = LLVMGetFirstInstruction(slicer->blocks->pdata[i]);
                 instruction; instruction = LLVMGetNextInstruction(instruction)) {
                if (count == operations->len) {
                    Operation operation = find_operation(instruction);
                    g_array_append_val(operations, operation);
                }
                unsigned first = next;
                while (next < slicer->accessed->len && all[next].instruction == instruction)
                    next++;
                evaluate(&finder, instruction, g_array_index(operations, Operation, count++),
                         all + first, all + next);
            }
    }
}
