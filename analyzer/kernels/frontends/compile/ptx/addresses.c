// Turns the integers that PTX computes addresses in back into pointers.
#include "analyzer/kernels/frontends/compile/ptx/translator.h"

typedef struct {
    LdcPtx *ptx;
    GHashTable *origins;  // by address: the object that it lies in, or the kernel for several
    GHashTable *pointers; // by address: the pointer that it equals
    LLVMValueRef unset;   // a pointer that is no constant, so that nothing is folded
} Recovery;

static LLVMValueRef origin_of(const Recovery *recovery, LLVMValueRef user, unsigned index)
{
    return g_hash_table_lookup(recovery->origins, LLVMGetOperand(user, index));
}

static LLVMValueRef derive_origin(const Recovery *recovery, LLVMValueRef value)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    if (opcode == LLVMPtrToInt)
        return LLVMIsAArgument(LLVMGetOperand(value, 0)) ? LLVMGetOperand(value, 0)
                                                         : recovery->ptx->elsewhere;
    if (opcode == LLVMSub)
        return origin_of(recovery, value, 1) ? NULL : origin_of(recovery, value, 0);
    LLVMValueRef origin = NULL;
    for (int i = 0; (opcode == LLVMAdd || opcode == LLVMPHI || opcode == LLVMSelect) &&
                    i < LLVMGetNumOperands(value);
         i++) {
        LLVMValueRef other = origin_of(recovery, value, (unsigned)i);
        if (other)
            origin = !origin || origin == other ? other : recovery->ptx->kernel;
    }
    return origin;
}

// Finds the object that each address lies in. Subtractions come last, since the difference of two
// addresses is no address.
static void find_origins(Recovery *recovery, const GPtrArray *instructions)
{
    GQueue open = G_QUEUE_INIT;
    for (unsigned i = 0; i < instructions->len; i++)
        if (LLVMIsAPtrToIntInst(instructions->pdata[i]))
            g_queue_push_tail(&open, instructions->pdata[i]);
    for (LLVMValueRef value; (value = g_queue_pop_head(&open));) {
        LLVMValueRef origin = derive_origin(recovery, value),
                     known = g_hash_table_lookup(recovery->origins, value);
        if (!origin || origin == known || known == recovery->ptx->kernel)
            continue;
        g_hash_table_insert(recovery->origins, value, known ? recovery->ptx->kernel : origin);
        for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
            (ldc_ir_opcode(LLVMGetUser(use)) == LLVMSub ? g_queue_push_tail : g_queue_push_head)(
                &open, LLVMGetUser(use));
    }
}

static LLVMValueRef pointer_for(const Recovery *recovery, LLVMValueRef address)
{
    LLVMValueRef as_pointer = g_hash_table_lookup(recovery->pointers, address);
    return as_pointer ? as_pointer
                      : LLVMBuildIntToPtr(recovery->ptx->builder, address,
                                          LLVMTypeOf(recovery->ptx->elsewhere), "");
}

// Makes the pointer that equals an address. Its pointer operands are filled in once all such
// pointers exist.
static LLVMValueRef make_pointer(const Recovery *recovery, LLVMValueRef address)
{
    LdcPtx *ptx = recovery->ptx;
    LLVMValueRef unset = recovery->unset;
    LLVMPositionBuilderBefore(ptx->builder, address);
    if (LLVMIsAPtrToIntInst(address))
        return LLVMGetOperand(address, 0);
    if (LLVMIsAPHINode(address))
        return LLVMBuildPhi(ptx->builder, LLVMTypeOf(unset), "");
    if (LLVMIsASelectInst(address))
        return LLVMBuildSelect(ptx->builder, LLVMGetOperand(address, 0), unset, unset, "");
    LLVMValueRef offset = LLVMGetOperand(address, origin_of(recovery, address, 0) != NULL);
    if (ldc_ir_opcode(address) == LLVMSub)
        offset = LLVMBuildNeg(ptx->builder, offset, "");
    return LLVMBuildGEP2(ptx->builder, ldc_ptx_integer(ptx, 8), unset, &offset, 1, "");
}

static void complete_pointer(const Recovery *recovery, LLVMValueRef address,
                             LLVMValueRef as_pointer)
{
    LLVMBuilderRef builder = recovery->ptx->builder;
    if (LLVMIsAPHINode(address)) {
        for (unsigned i = 0; i < LLVMCountIncoming(address); i++) {
            LLVMBasicBlockRef from = LLVMGetIncomingBlock(address, i);
            LLVMPositionBuilderBefore(builder, LLVMGetBasicBlockTerminator(from));
            LLVMValueRef pointer = pointer_for(recovery, LLVMGetIncomingValue(address, i));
            LLVMAddIncoming(as_pointer, &pointer, &from, 1);
        }
    } else if (LLVMIsASelectInst(address)) {
        LLVMPositionBuilderBefore(builder, as_pointer);
        for (unsigned i = 1; i <= 2; i++)
            LLVMSetOperand(as_pointer, i, pointer_for(recovery, LLVMGetOperand(address, i)));
    } else if (!LLVMIsAPtrToIntInst(address)) {
        LLVMSetOperand(
            as_pointer, 0,
            pointer_for(recovery, LLVMGetOperand(address, !origin_of(recovery, address, 0))));
    }
}

// Whether it combines addresses of two objects. After `p + (q - p)`, an access that seems to go
// through p goes through q.
static bool mixes_objects(const Recovery *recovery, LLVMValueRef user)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(user);
    if (opcode != LLVMAdd && opcode != LLVMSub)
        return false;
    LLVMValueRef left = origin_of(recovery, user, 0), right = origin_of(recovery, user, 1);
    return left && right && (opcode == LLVMAdd || left != right || left == recovery->ptx->kernel);
}

static void use_pointers(const Recovery *recovery, LLVMValueRef user)
{
    LdcPtx *ptx = recovery->ptx;
    LLVMPositionBuilderBefore(ptx->builder, user);
    if (LLVMIsAIntToPtrInst(user) && origin_of(recovery, user, 0)) {
        LLVMReplaceAllUsesWith(user, pointer_for(recovery, LLVMGetOperand(user, 0)));
        return;
    }
    bool compares =
        LLVMIsAICmpInst(user) && (origin_of(recovery, user, 0) || origin_of(recovery, user, 1));
    bool mixes = mixes_objects(recovery, user);
    for (int i = 0; i < LLVMGetNumOperands(user) && !LLVMIsAPHINode(user); i++) {
        LLVMValueRef operand = LLVMGetOperand(user, (unsigned)i),
                     as_pointer = g_hash_table_lookup(recovery->pointers, operand);
        if (mixes)
            ldc_ptx_call(ptx, "unknown", ldc_ptx_integer(ptx, 1), &as_pointer, 1);
        if (compares)
            LLVMSetOperand(user, (unsigned)i, pointer_for(recovery, operand));
        else if (as_pointer && !g_hash_table_contains(recovery->pointers, user))
            LLVMSetOperand(user, (unsigned)i,
                           LLVMBuildPtrToInt(ptx->builder, as_pointer, LLVMTypeOf(operand), ""));
    }
}

void ldc_ptx_recover_pointers(LdcPtx *ptx)
{
    g_autoptr(GPtrArray) instructions = ldc_ptx_list_instructions(ptx);
    g_autoptr(GHashTable) origins = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) pointers = g_hash_table_new(NULL, NULL);
    LLVMPositionBuilderBefore(ptx->builder,
                              LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(ptx->kernel)));
    Recovery recovery = {ptx, origins, pointers, LLVMBuildFreeze(ptx->builder, ptx->elsewhere, "")};
    LLVMValueRef *all = (LLVMValueRef *)instructions->pdata;
    find_origins(&recovery, instructions);
    for (unsigned i = 0; i < instructions->len; i++)
        if (g_hash_table_contains(origins, all[i]))
            g_hash_table_insert(pointers, all[i], make_pointer(&recovery, all[i]));
    for (unsigned i = 0; i < instructions->len; i++)
        if (g_hash_table_contains(origins, all[i]))
            complete_pointer(&recovery, all[i], g_hash_table_lookup(pointers, all[i]));
    for (unsigned i = 0; i < instructions->len; i++)
        use_pointers(&recovery, all[i]);
}
