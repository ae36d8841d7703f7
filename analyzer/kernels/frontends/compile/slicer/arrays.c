// Matches stores with loads by the low bits of their offsets. Those are often known where the index
// is not: in an array of float4, they tell the lane.
#include "analyzer/kernels/frontends/compile/slicer/arrays.h"

// An array with more pairs of a load and a store is not followed.
enum { MOST_PAIRS = 4096, MOST_DEPTH = 16 };

// An offset is `residue` in the bits of `known`, which are its lowest.
typedef struct {
    uint64_t known, residue;
} Offset;

typedef struct {
    LLVMValueRef instruction;
    Offset offset;
    int size;
    // Of a store: enough bits of its offset are known to tell which of its bytes a load gets.
    bool is_placed;
    bool may_be_stale; // of a store: another may have replaced its bytes before they are loaded
} Access;

typedef struct {
    GArray *loads, *stores; // of Access
    bool is_local;
    bool is_followed; // no other instruction can read it
    bool has_other_stores;
} Array;

struct LdcArrays {
    LdcSlicer *slicer;
    GHashTable *by_origin;
};

static bool is_call_of(LLVMValueRef value, const char *prefix, unsigned argument_count)
{
    if (!LLVMIsACallInst(value) || LLVMGetNumArgOperands(value) != argument_count)
        return false;
    LdcCallee callee = ldc_ir_callee(value);
    return *callee.signature && g_str_has_prefix(callee.name, prefix) &&
           g_ascii_isdigit(callee.name[strlen(prefix)]);
}

static LLVMValueRef loads_from(LLVMValueRef value)
{
    return LLVMIsALoadInst(value)          ? LLVMGetOperand(value, 0)
           : is_call_of(value, "vload", 2) ? LLVMGetOperand(value, 1)
                                           : NULL;
}

static LLVMValueRef stores_to(LLVMValueRef value)
{
    if (LLVMIsAStoreInst(value))
        return LLVMGetOperand(value, 1);
    return is_call_of(value, "vstore", 3) || ldc_ir_second_result_size(value)
               ? LLVMGetOperand(value, LLVMGetNumArgOperands(value) - 1)
               : NULL;
}

// 0 where its bytes are not told apart.
static int size_of(LLVMValueRef access)
{
    LLVMValueRef value = loads_from(access) ? access : LLVMGetOperand(access, 0);
    unsigned size = ldc_bytes_per_lane(value), second = ldc_ir_second_result_size(access);
    return second && second != size ? 0 : (int)(size * ldc_ir_lane_count(value));
}

LdcNodeId ldc_arrays_offset(LdcSlicer *slicer, LLVMValueRef access)
{
    LdcNodes *nodes = &slicer->nodes;
    LLVMValueRef pointer = loads_from(access) ? loads_from(access) : stores_to(access);
    LdcNodeId offset = ldc_slicer_value(slicer, pointer, LDC_LANE_OFFSET);
    if (!LLVMIsACallInst(access) || ldc_ir_second_result_size(access))
        return offset;
    LdcNodeId index = ldc_slicer_operand(slicer, access, LLVMGetNumArgOperands(access) - 2, 0);
    return ldc_node_binary(nodes, LDC_OP_ADD, offset,
                           ldc_node_with_constant(nodes, LDC_OP_MULTIPLY,
                                                  ldc_node_resize(nodes, index, 64, true),
                                                  size_of(access)));
}

static Offset find_offset(const LdcNodes *nodes, LdcNodeId id, int depth)
{
    const LdcNode *node = ldc_node(nodes, id);
    if (node->operation == LDC_OP_CONSTANT)
        return (Offset){UINT64_MAX, (uint64_t)node->immediate};
    bool extends = node->operation == LDC_OP_SIGN_EXTEND || node->operation == LDC_OP_ZERO_EXTEND;
    if (depth > MOST_DEPTH ||
        (!extends && node->operation != LDC_OP_ADD && node->operation != LDC_OP_MULTIPLY))
        return (Offset){0};
    Offset a = find_offset(nodes, node->operands[0], depth + 1);
    if (extends) {
        a.known &= UINT64_MAX >> (64 - ldc_node(nodes, node->operands[0])->width);
        return (Offset){a.known, a.residue & a.known};
    }
    Offset b = find_offset(nodes, node->operands[1], depth + 1);
    uint64_t known = a.known & b.known;
    if (node->operation == LDC_OP_ADD)
        return (Offset){known, (a.residue + b.residue) & known};
    // A constant factor comes second, and its trailing zeros are known too.
    if (b.known == UINT64_MAX)
        known = (a.known + 1) * (b.residue & -b.residue) - 1;
    return (Offset){known, a.residue * b.residue & known};
}

static bool only_derives(LLVMValueRef user)
{
    LLVMOpcode opcode = ldc_ir_opcode(user);
    return opcode == LLVMGetElementPtr || opcode == LLVMAddrSpaceCast || opcode == LLVMPHI ||
           opcode == LLVMSelect;
}

static void take_user(Array *array, LLVMValueRef user, LLVMValueRef pointer)
{
    bool loads = loads_from(user) == pointer;
    bool stores = stores_to(user) == pointer && LLVMGetOperand(user, 0) != pointer;
    if ((loads || stores) && size_of(user)) {
        Access access = {.instruction = user, .size = size_of(user)};
        g_array_append_val(loads ? array->loads : array->stores, access);
    } else if (stores || (LLVMIsAMemIntrinsic(user) && LLVMGetOperand(user, 1) != pointer)) {
        // A variable's initializer comes before all else.
        array->has_other_stores |= !LLVMIsAMemIntrinsic(user) || !LLVMIsAAllocaInst(pointer);
    } else {
        array->is_followed = false;
    }
}

static void find_accesses(LdcSlicer *slicer, Array *array, LLVMValueRef origin)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    g_ptr_array_add(open, origin);
    while (open->len > 0) {
        LLVMValueRef pointer = g_ptr_array_steal_index(open, open->len - 1);
        for (LLVMUseRef use = LLVMGetFirstUse(pointer); use; use = LLVMGetNextUse(use)) {
            LLVMValueRef user = LLVMGetUser(use);
            bool is_elsewhere = LLVMIsAInstruction(user) &&
                                ldc_slicer_block_number(slicer, LLVMGetInstructionParent(user)) < 0;
            if (is_elsewhere || ldc_ir_opcode(user) == LLVMICmp)
                continue;
            if (!only_derives(user))
                take_user(array, user, pointer);
            else if (g_hash_table_add(seen, user))
                g_ptr_array_add(open, user);
        }
    }
}

// Whether `second` can begin that many bytes after `first`.
static bool can_lie_at(const Access *first, const Access *second, int distance)
{
    uint64_t gap = second->offset.residue - first->offset.residue - (uint64_t)(int64_t)distance;
    return !(gap & first->offset.known & second->offset.known);
}

static bool comes_before(LLVMValueRef earlier, LLVMValueRef later)
{
    if (LLVMGetInstructionParent(earlier) != LLVMGetInstructionParent(later)) {
        LLVMBasicBlockRef block = LLVMGetInstructionParent(earlier);
        return block == LLVMGetEntryBasicBlock(LLVMGetBasicBlockParent(block));
    }
    while (earlier && earlier != later)
        earlier = LLVMGetNextInstruction(earlier);
    return earlier != NULL;
}

static bool may_be_replaced(const Array *array, const Access *store)
{
    for (unsigned i = 0; i < array->stores->len; i++) {
        const Access *other = &g_array_index(array->stores, Access, i);
        for (int distance = 1 - other->size; distance < store->size; distance++)
            if (can_lie_at(store, other, distance) &&
                !comes_before(other->instruction, store->instruction))
                return true;
    }
    return array->has_other_stores;
}

static void place_accesses(LdcSlicer *slicer, Array *array)
{
    GArray *const both[] = {array->loads, array->stores};
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++)
        for (unsigned j = 0; j < both[i]->len; j++) {
            Access *access = &g_array_index(both[i], Access, j);
            access->offset =
                find_offset(&slicer->nodes, ldc_arrays_offset(slicer, access->instruction), 0);
        }
    for (unsigned i = 0; i < array->stores->len; i++) {
        Access *store = &g_array_index(array->stores, Access, i);
        store->is_placed = store->offset.known >= (uint64_t)store->size - 1;
        store->may_be_stale = !array->is_local &&
                              (store->offset.known != UINT64_MAX || may_be_replaced(array, store));
    }
}

static void array_free(void *data)
{
    Array *array = data;
    g_array_unref(array->loads);
    g_array_unref(array->stores);
    g_free(array);
}

// NULL for memory that outlives the launch.
static const Array *array_of(LdcArrays *arrays, LLVMValueRef origin)
{
    bool is_local = (LLVMIsAArgument(origin) || LLVMIsAGlobalVariable(origin)) &&
                    LLVMGetTypeKind(LLVMTypeOf(origin)) == LLVMPointerTypeKind &&
                    LLVMGetPointerAddressSpace(LLVMTypeOf(origin)) == LDC_SPACE_LOCAL;
    Array *array = g_hash_table_lookup(arrays->by_origin, origin);
    if (array || (!is_local && !LLVMIsAAllocaInst(origin)))
        return array;
    array = g_new(Array, 1);
    *array = (Array){g_array_new(false, false, sizeof(Access)),
                     g_array_new(false, false, sizeof(Access)), is_local, true, false};
    g_hash_table_insert(arrays->by_origin, origin, array);
    find_accesses(arrays->slicer, array, origin);
    array->is_followed &=
        (uint64_t)(array->loads->len + array->stores->len) * array->stores->len <= MOST_PAIRS;
    if (array->is_followed)
        place_accesses(arrays->slicer, array);
    return array;
}

static const Access *find_access(const GArray *accesses, LLVMValueRef instruction)
{
    for (unsigned i = 0; i < accesses->len; i++)
        if (g_array_index(accesses, Access, i).instruction == instruction)
            return &g_array_index(accesses, Access, i);
    return NULL;
}

LdcArrays *ldc_arrays_new(LdcSlicer *slicer)
{
    LdcArrays *arrays = g_new(LdcArrays, 1);
    *arrays = (LdcArrays){slicer, g_hash_table_new_full(NULL, NULL, NULL, array_free)};
    return arrays;
}

void ldc_arrays_free(LdcArrays *arrays)
{
    g_hash_table_unref(arrays->by_origin);
    g_free(arrays);
}

// Local memory exists to pass values to other work-items, so a store to it that cannot be followed
// counts as a use.
LdcStoredUse ldc_arrays_stored_use(LdcArrays *arrays, LLVMValueRef instruction)
{
    bool stores_halves = LLVMIsACallInst(instruction) && LLVMGetNumArgOperands(instruction) == 3 &&
                         g_pattern_match_simple("vstore*_half*", ldc_ir_callee(instruction).name);
    LLVMValueRef pointer = stores_halves ? LLVMGetOperand(instruction, 2) : stores_to(instruction);
    const GPtrArray *origins = pointer ? ldc_slicer_origins(arrays->slicer, pointer) : NULL;
    LdcStoredUse stored_use = origins ? LDC_STORED_FOLLOWED : LDC_STORED_USED;
    for (unsigned i = 0; origins && i < origins->len; i++) {
        const Array *array = array_of(arrays, origins->pdata[i]);
        const Access *store =
            array && array->is_followed ? find_access(array->stores, instruction) : NULL;
        if (!store || !store->is_placed)
            stored_use = ldc_slicer_is_private(arrays->slicer, pointer) ? LDC_STORED_MAY_BE_USED
                                                                        : LDC_STORED_USED;
    }
    return stored_use;
}

static void match(const Array *array, const Access *store, const Access *load, LdcBytes wanted,
                  LdcStoreVisitor *visit, void *data)
{
    for (int distance = 1 - load->size; store->is_placed && distance < store->size; distance++) {
        LdcBytes bytes = (distance < 0 ? wanted >> -distance : wanted << distance) &
                         ldc_bytes_run(0, (unsigned)store->size);
        if (!bytes || !can_lie_at(store, load, distance))
            continue;
        uint64_t known = store->offset.known;
        LdcCondition condition = {0};
        if (load->offset.known < known)
            condition =
                (LdcCondition){load->instruction, known,
                               (store->offset.residue + (uint64_t)(int64_t)distance) & known,
                               .is_of_offset = true};
        visit(data, store->instruction, bytes, store->may_be_stale ? NULL : &condition,
              array->is_local);
    }
}

void ldc_arrays_follow(LdcArrays *arrays, LLVMValueRef value, LdcBytes wanted,
                       LdcStoreVisitor *visit, void *data)
{
    LLVMValueRef pointer = loads_from(value);
    const GPtrArray *origins = pointer ? ldc_slicer_origins(arrays->slicer, pointer) : NULL;
    for (unsigned i = 0; origins && i < origins->len; i++) {
        const Array *array = array_of(arrays, origins->pdata[i]);
        const Access *load = array && array->is_followed ? find_access(array->loads, value) : NULL;
        for (unsigned j = 0; load && j < array->stores->len; j++)
            match(array, &g_array_index(array->stores, Access, j), load, wanted, visit, data);
    }
}
