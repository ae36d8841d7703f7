// Marks the loads that nvcc may have made ahead of the condition that the source has them under,
// and those that may only copy padding.
#include "analyzer/kernels/frontends/compile/ptx/translator.h"

enum { MOST_STEPS = 2000 };

typedef struct {
    LLVMBasicBlockRef block; // the load's
    GHashTable *seen;
    int steps;
    bool may_pad; // then copying the value is no use of it
} Walk;

static bool always_reaches(Walk *walk, LLVMBasicBlockRef target)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    g_ptr_array_add(open, walk->block);
    while (open->len > 0) {
        LLVMBasicBlockRef block = g_ptr_array_steal_index(open, open->len - 1);
        if (block == target || !g_hash_table_add(seen, block))
            continue;
        LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
        if (LLVMGetNumSuccessors(end) == 0 || --walk->steps < 0)
            return false;
        for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++)
            g_ptr_array_add(open, LLVMGetSuccessor(end, i));
    }
    return true;
}

// A store to a bit-field loads the bits around it, and puts them back.
static bool only_moves_bits(LLVMValueRef user)
{
    LLVMOpcode opcode = ldc_ir_opcode(user);
    return opcode == LLVMAnd || opcode == LLVMOr || opcode == LLVMTrunc || opcode == LLVMZExt ||
           opcode == LLVMShl || opcode == LLVMLShr;
}

// `is_copy` says that the value has only been moved since it was loaded.
static bool is_always_used(Walk *walk, LLVMValueRef value, bool is_copy)
{
    if (!g_hash_table_add(walk->seen, value))
        return false;
    for (LLVMUseRef use = LLVMGetFirstUse(value); use && --walk->steps > 0;
         use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsASelectInst(user) && LLVMGetOperand(user, 0) != value)
            continue;
        if (walk->may_pad && LLVMIsAStoreInst(user) && is_copy)
            continue;
        if (LLVMIsAPHINode(user)) {
            for (unsigned i = 0; i < LLVMCountIncoming(user); i++) {
                LLVMBasicBlockRef from = LLVMGetIncomingBlock(user, i);
                bool goes_on = LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(from)) == 1 ||
                               LLVMGetInstructionParent(user) == walk->block;
                if (LLVMGetIncomingValue(user, i) == value && goes_on && always_reaches(walk, from))
                    return true;
            }
        } else if (LLVMIsAStoreInst(user) || LLVMIsATerminatorInst(user) || !LLVMGetFirstUse(user)
                       ? always_reaches(walk, LLVMGetInstructionParent(user))
                       : is_always_used(walk, user, is_copy && only_moves_bits(user))) {
            return true;
        }
    }
    return false;
}

// nvcc copies the padding of a struct as integers.
static bool may_be_padding(const LdcPtx *ptx, LLVMValueRef load)
{
    LLVMValueRef base = LLVMGetOperand(load, 0);
    while (LLVMIsAGetElementPtrInst(base))
        base = LLVMGetOperand(base, 0);
    bool is_known = ptx->struct_pointers != NULL, may_pad = !is_known;
    for (unsigned i = 0; is_known && i < LLVMCountParams(ptx->kernel); i++)
        if (!LLVMIsAArgument(base) || base == LLVMGetParam(ptx->kernel, i))
            may_pad |= json_object_get_boolean(json_object_array_get_idx(ptx->struct_pointers, i));
    return may_pad && !ldc_ir_precision(LLVMTypeOf(load));
}

void ldc_ptx_mark_early_loads(LdcPtx *ptx)
{
    g_autoptr(GPtrArray) instructions = ldc_ptx_list_instructions(ptx);
    for (unsigned i = 0; i < instructions->len; i++) {
        LLVMValueRef load = instructions->pdata[i];
        if (!LLVMIsALoadInst(load))
            continue;
        g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
        if (!is_always_used(&(Walk){LLVMGetInstructionParent(load), seen, MOST_STEPS,
                                    may_be_padding(ptx, load)},
                            load, true))
            LLVMSetValueName2(load, LDC_IR_EARLY_LOAD, strlen(LDC_IR_EARLY_LOAD));
    }
}
