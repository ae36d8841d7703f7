// Finds the loads and stores through a kernel's parameters, and the pointers that get lost.
#include "analyzer/kernels/frontends/compile/slicer/ir.h"
#include "analyzer/kernels/frontends/compile/slicer/slicer.h"
#include "analyzer/kernels/kernels.h"
#include "analyzer/kernels/limits.h"

#include <llvm-c/DebugInfo.h>

// One bit for each lane. Vectors with more lanes are treated as a whole.
typedef unsigned Lanes;
enum { MOST_LANES = 16 };

// Whether the pointer may lead into any memory of the host program's.
static bool is_untraceable(const LdcSlicer *slicer, LLVMValueRef origin)
{
    if (!ldc_ir_opcode(origin) || LLVMIsAAllocaInst(origin))
        return false;
    return !slicer->language->has_address_spaces ||
           LLVMGetTypeKind(LLVMTypeOf(origin)) != LLVMPointerTypeKind ||
           LLVMGetPointerAddressSpace(LLVMTypeOf(origin)) != LDC_SPACE_PRIVATE;
}

LdcIrAccess ldc_slicer_plain_access(LdcSlicer *slicer, LLVMValueRef instruction,
                                    LLVMValueRef pointer, bool writes, uint64_t size)
{
    LdcIrAccess access = {.instruction = instruction, .pointer = pointer, .writes = writes};
    access.offset = ldc_node_constant(&slicer->nodes, 64, 0);
    access.size = ldc_node_constant(&slicer->nodes, 64, (int64_t)size);
    access.guard = ldc_node_constant(&slicer->nodes, 1, true);
    return access;
}

void ldc_slicer_add_access(LdcSlicer *slicer, LdcIrAccess access)
{
    LdcNodes *nodes = &slicer->nodes;
    const GPtrArray *origins = ldc_slicer_origins(slicer, access.pointer);
    for (unsigned i = 0; i < origins->len; i++) {
        int parameter = ldc_slicer_memory_parameter(slicer, origins->pdata[i]);
        slicer->follows_stored_pointers |= is_untraceable(slicer, origins->pdata[i]);
        slicer->reads_variables |= !access.writes && slicer->language->has_address_spaces &&
                                   ldc_ir_is_lasting_variable(origins->pdata[i]);
        ptrdiff_t count = slicer->accesses->len / LDC_ACCESS_COLUMNS;
        LdcAccessedObject accessed = {access.instruction, origins->pdata[i], access.writes,
                                      parameter < 0 || count > LDC_LIMIT_NODES ? -1 : count};
        g_array_append_val(slicer->accessed, accessed);
        if (accessed.row < 0)
            continue;
        LdcNodeId guard = access.guard;
        if (origins->len > 1) {
            LdcNodeId chosen = ldc_slicer_value(slicer, access.pointer, LDC_LANE_PARAMETER);
            guard = ldc_node_binary(nodes, LDC_OP_AND, guard,
                                    ldc_node_compare(nodes, LDC_EQUAL, chosen, parameter));
        }
        LdcNodeId offset = ldc_node_binary(
            nodes, LDC_OP_ADD, ldc_slicer_value(slicer, access.pointer, LDC_LANE_OFFSET),
            access.offset);
        uint64_t place = slicer->language->place_of(slicer->language->sources, access.instruction);
        int64_t row[LDC_ACCESS_COLUMNS] = {
            [LDC_COLUMN_BLOCK] =
                ldc_slicer_block_number(slicer, LLVMGetInstructionParent(access.instruction)),
            [LDC_COLUMN_PARAMETER] = parameter,
            [LDC_COLUMN_DIRECTION] = access.writes ? LDC_WRITE : LDC_READ,
            [LDC_COLUMN_FLAGS] = access.flags,
            [LDC_COLUMN_GUARD] = guard,
            [LDC_COLUMN_OFFSET] = offset,
            [LDC_COLUMN_SIZE] = access.size,
            [LDC_COLUMN_FILE] = (int64_t)(place >> 32),
            [LDC_COLUMN_LINE] = (uint32_t)place,
            [LDC_COLUMN_UNUSED_PARTS] = access.unused_parts,
            [LDC_COLUMN_UNSURE_PARTS] = access.unsure_parts,
        };
        g_array_append_vals(slicer->accesses, row, LDC_ACCESS_COLUMNS);
    }
}

static Lanes all_lanes(LLVMValueRef value)
{
    return (1U << MIN(ldc_ir_lane_count(value), MOST_LANES)) - 1;
}

// `p->x = 1` compiles to a load, an insertion and a store, all at one place in the source.
static bool is_loaded_for(LLVMValueRef load, LLVMValueRef store)
{
    if (!load || !LLVMIsALoadInst(load) || LLVMGetOperand(load, 0) != LLVMGetOperand(store, 1) ||
        LLVMGetOperand(store, 0) == load ||
        LLVMInstructionGetDebugLoc(load) != LLVMInstructionGetDebugLoc(store))
        return false;
    LLVMValueRef between = LLVMGetNextInstruction(load);
    while (between && (LLVMIsAInsertElementInst(between) || LLVMIsAShuffleVectorInst(between)))
        between = LLVMGetNextInstruction(between);
    return between == store;
}

// Returns i for `(*p)[i] = x`, else NULL.
static LLVMValueRef stored_index(LLVMValueRef store)
{
    LLVMValueRef value = LLVMGetOperand(store, 0);
    return LLVMIsAInsertElementInst(value) && is_loaded_for(LLVMGetOperand(value, 0), store)
               ? LLVMGetOperand(value, 2)
               : NULL;
}

static Lanes stored_lanes(LLVMValueRef store)
{
    LLVMValueRef value = LLVMGetOperand(store, 0);
    unsigned count = ldc_ir_lane_count(value);
    Lanes lanes = all_lanes(value);
    for (unsigned lane = 0; count > 1 && count <= MOST_LANES && lane < count; lane++) {
        unsigned source_lane = lane;
        LLVMValueRef source = ldc_ir_lane_source(value, &source_lane);
        bool pads_three = !source && lane == 3 && count == 4;
        if (pads_three || (source_lane == lane && is_loaded_for(source, store)))
            lanes &= ~(1U << lane);
    }
    return lanes;
}

static Lanes used_lanes(LdcSlicer *slicer, LLVMValueRef value);

static Lanes lanes_used_by(LdcSlicer *slicer, LLVMValueRef value, LLVMValueRef user)
{
    unsigned count = ldc_ir_lane_count(value);
    if (count == 1 || count > MOST_LANES || ldc_ir_lane_count(user) > MOST_LANES)
        return all_lanes(value);
    if (LLVMIsAStoreInst(user))
        return stored_index(user) ? 0 : stored_lanes(user);

    Lanes lanes = 0;
    if (LLVMIsAShuffleVectorInst(user)) {
        Lanes results = used_lanes(slicer, user);
        for (unsigned lane = 0; lane < ldc_ir_lane_count(user); lane++) {
            int chosen = LLVMGetMaskValue(user, lane);
            if (results >> lane & 1 && chosen >= 0 &&
                LLVMGetOperand(user, (unsigned)chosen / count) == value)
                lanes |= 1U << (unsigned)chosen % count;
        }
        return lanes;
    }
    bool inserts = LLVMIsAInsertElementInst(user);
    if (!inserts && !LLVMIsAExtractElementInst(user))
        return all_lanes(value);
    LLVMValueRef index = LLVMGetOperand(user, inserts ? 2 : 1);
    if (LLVMIsAConstantInt(index) && LLVMConstIntGetZExtValue(index) < count)
        lanes = 1U << LLVMConstIntGetZExtValue(index);
    if (inserts)
        return used_lanes(slicer, user) & ~lanes;
    return lanes ? lanes : all_lanes(value);
}

static Lanes used_lanes(LdcSlicer *slicer, LLVMValueRef value)
{
    void *known;
    if (g_hash_table_lookup_extended(slicer->used_lanes, value, NULL, &known))
        return GPOINTER_TO_UINT(known);
    if (slicer->depth >= LDC_LIMIT_EXPRESSION_DEPTH)
        return all_lanes(value);
    Lanes lanes = 0;
    slicer->depth++;
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
        lanes |= lanes_used_by(slicer, value, LLVMGetUser(use));
    slicer->depth--;
    g_hash_table_insert(slicer->used_lanes, value, GUINT_TO_POINTER(lanes));
    return lanes;
}

// Returns i for `x = (*p)[i]`, else NULL.
static LLVMValueRef loaded_index(LLVMValueRef load)
{
    LLVMUseRef use = LLVMGetFirstUse(load);
    if (!use || LLVMGetNextUse(use) || !ldc_ir_is_vector(load))
        return NULL;
    LLVMValueRef user = LLVMGetUser(use);
    bool adjacent = LLVMGetInstructionParent(user) == LLVMGetInstructionParent(load);
    return adjacent && LLVMIsAExtractElementInst(user) ? LLVMGetOperand(user, 1) : NULL;
}

enum { MOST_SEED_STEPS = 3 };

// Whether the value becomes what a compare-and-swap expects at that address.
static bool is_expected_at(LLVMValueRef value, LLVMValueRef pointer, unsigned steps)
{
    for (LLVMUseRef use = LLVMGetFirstUse(value); use && steps; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAPHINode(user) || LLVMIsABitCastInst(user)
                ? is_expected_at(user, pointer, steps - 1)
                : LLVMIsACallInst(user) && LLVMGetNumArgOperands(user) == 3 &&
                      g_str_has_suffix(ldc_ir_callee(user).name, "_cmpxchg") &&
                      LLVMGetOperand(user, 0) == pointer && LLVMGetOperand(user, 1) == value)
            return true;
    }
    return false;
}

// Such a read is no race: the swap fails if the value was stale.
static bool seeds_swap(LLVMValueRef load)
{
    return is_expected_at(load, LLVMGetOperand(load, 0), MOST_SEED_STEPS);
}

static void add_load_or_store(LdcSlicer *slicer, LLVMValueRef instruction, bool writes)
{
    LdcNodes *nodes = &slicer->nodes;
    LLVMValueRef value = writes ? LLVMGetOperand(instruction, 0) : instruction;
    int64_t size = (int64_t)LLVMStoreSizeOfType(slicer->layout, ldc_ir_lane_type(value));
    if (ldc_ir_lane_count(value) > MOST_LANES)
        size = size * ldc_ir_lane_count(value) / MOST_LANES;
    LdcIrAccess access = ldc_slicer_plain_access(
        slicer, instruction, LLVMGetOperand(instruction, writes), writes, (uint64_t)size);
    // That is how SROA names the pieces of a struct copy.
    if (strstr(LLVMGetValueName2(instruction, &(size_t){0}), "copyload"))
        access.flags = LDC_ACCESS_COPY;
    if (slicer->language->is_optimized &&
        g_str_has_prefix(LLVMGetValueName2(instruction, &(size_t){0}), LDC_IR_EARLY_LOAD))
        access.flags = LDC_ACCESS_EARLY;
    if ((slicer->language->volatile_is_atomic && LLVMGetVolatile(instruction)) ||
        (!writes && seeds_swap(instruction)))
        access.flags |= LDC_ACCESS_ATOMIC;

    LLVMValueRef index = writes ? stored_index(instruction) : loaded_index(instruction);
    if (index && ldc_ir_lane_count(value) <= MOST_LANES) {
        LdcNodeId lane = ldc_node_resize(nodes, ldc_slicer_value(slicer, index, 0), 64, false);
        access.offset = ldc_node_with_constant(nodes, LDC_OP_MULTIPLY, lane, size);
        ldc_slicer_add_access(slicer, access);
        return;
    }
    Lanes lanes = writes ? stored_lanes(instruction) : used_lanes(slicer, value);
    if (!lanes && LLVMGetVolatile(instruction) && !ldc_ir_is_vector(value))
        lanes = all_lanes(value);
    while (lanes) {
        int first = __builtin_ctz(lanes), count = __builtin_ctz(~(lanes >> first));
        access.offset = ldc_node_constant(nodes, 64, first * size);
        access.size = ldc_node_constant(nodes, 64, count * size);
        if (!writes && ldc_ir_lane_count(value) <= MOST_LANES)
            ldc_slicer_add_read(slicer, access,
                                (LdcLoadedLanes){(unsigned)first, (unsigned)count, (unsigned)size});
        else
            ldc_slicer_add_access(slicer, access);
        lanes &= ~0U << (first + count);
    }
}

static void mark_origins(LdcSlicer *slicer, LLVMValueRef value, bool *marks)
{
    const GPtrArray *origins =
        ldc_ir_is_reference(value) ? ldc_slicer_origins(slicer, value) : NULL;
    for (unsigned i = 0; origins && i < origins->len; i++) {
        int parameter = ldc_slicer_memory_parameter(slicer, origins->pdata[i]);
        if (parameter >= 0)
            marks[parameter] = true;
        slicer->follows_stored_pointers |=
            marks == slicer->lost && is_untraceable(slicer, origins->pdata[i]) &&
            LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind;
    }
}

static bool only_derives(LLVMOpcode opcode)
{
    return opcode == LLVMGetElementPtr || opcode == LLVMAddrSpaceCast || opcode == LLVMBitCast ||
           opcode == LLVMPHI || opcode == LLVMSelect || opcode == LLVMICmp;
}

static void scan(LdcSlicer *slicer, LLVMValueRef instruction, bool *made_integer)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (opcode == LLVMLoad || opcode == LLVMStore) {
        add_load_or_store(slicer, instruction, opcode == LLVMStore);
        if (opcode == LLVMStore)
            mark_origins(slicer, LLVMGetOperand(instruction, 0), slicer->lost);
    } else if (opcode == LLVMPtrToInt) {
        mark_origins(slicer, LLVMGetOperand(instruction, 0), made_integer);
    } else if (opcode == LLVMCall ? !ldc_slicer_add_call_accesses(slicer, instruction)
                                  : !only_derives(opcode)) {
        for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
            mark_origins(slicer, LLVMGetOperand(instruction, (unsigned)i), slicer->lost);
    }
}

void ldc_slicer_find_accesses(LdcSlicer *slicer)
{
    unsigned count = LLVMCountParams(slicer->kernel);
    g_autofree bool *made_integer = g_new0(bool, count + 1);
    for (unsigned i = 0; i < slicer->blocks->len; i++)
        for (LLVMValueRef instruction = LLVMGetFirstInstruction(slicer->blocks->pdata[i]);
             instruction; instruction = LLVMGetNextInstruction(instruction))
            scan(slicer, instruction, made_integer);
    // Casting a pointer to an integer loses it only if an integer can become a pointer again. A
    // test of alignment, for one, does not.
    for (unsigned i = 0; i < count; i++)
        slicer->lost[i] |= made_integer[i] && slicer->follows_stored_pointers;
}
