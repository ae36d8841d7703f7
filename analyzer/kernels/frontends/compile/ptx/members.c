// Makes a pointer inside a struct a parameter of its own, by replacing the loads of it.
#include "analyzer/kernels/frontends/compile/ptx/translator.h"

typedef struct {
    LLVMValueRef value; // an address within the struct
    int64_t offset;
    bool is_known; // the offset is
} Place;

// The place that `user` computes from another, or one with no value.
static Place derive(LLVMValueRef user, Place from)
{
    LLVMOpcode opcode = ldc_ir_opcode(user);
    if (opcode == LLVMPtrToInt || opcode == LLVMIntToPtr || opcode == LLVMAddrSpaceCast)
        return (Place){user, from.offset, from.is_known};
    if (opcode != LLVMAdd && opcode != LLVMGetElementPtr)
        return (Place){0};
    LLVMValueRef step = LLVMGetOperand(user, LLVMGetOperand(user, 0) == from.value);
    bool is_known = from.is_known && LLVMIsAConstantInt(step);
    return (Place){user,
                   is_known ? (int64_t)((uint64_t)from.offset + LLVMConstIntGetZExtValue(step)) : 0,
                   is_known};
}

// Returns whether the struct's address is only ever loaded from.
static bool replace_loads(LdcPtx *ptx, LLVMValueRef holder, int64_t offset, LLVMValueRef member)
{
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(Place));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_array_append_vals(open, &(Place){holder, 0, true}, 1);
    bool is_contained = true;
    for (guint i = 0; i < open->len; i++) {
        Place place = g_array_index(open, Place, i);
        for (LLVMUseRef use = LLVMGetFirstUse(place.value); use; use = LLVMGetNextUse(use)) {
            LLVMValueRef user = LLVMGetUser(use);
            Place next = derive(user, place);
            if (next.value && g_hash_table_add(seen, user)) {
                g_array_append_val(open, next);
            } else if (!LLVMIsALoadInst(user)) {
                is_contained = false;
            } else if (place.is_known && place.offset == offset &&
                       LLVMTypeOf(user) == ldc_ptx_integer(ptx, 64)) {
                LLVMPositionBuilderBefore(ptx->builder, user);
                LLVMReplaceAllUsesWith(
                    user, LLVMBuildPtrToInt(ptx->builder, member, LLVMTypeOf(user), ""));
            }
        }
    }
    return is_contained;
}

void ldc_ptx_use_members(LdcPtx *ptx)
{
    size_t count = ptx->members ? json_object_array_length(ptx->members) : 0;
    unsigned declared = LLVMCountParams(ptx->kernel) - (unsigned)count;
    for (unsigned i = 0; i < count; i++) {
        json_object *description = json_object_array_get_idx(ptx->members, i);
        size_t parameter = ldc_json_size(description, "parameter");
        LLVMValueRef member = LLVMGetParam(ptx->kernel, declared + i);
        if (parameter >= declared || !ldc_ir_struct_parameter(ptx->kernel, (unsigned)parameter) ||
            replace_loads(ptx, LLVMGetParam(ptx->kernel, (unsigned)parameter),
                          (int64_t)ldc_json_size(description, "offset"), member) ||
            ptx->is_whole)
            continue;
        // Whatever gets the struct's address, such as a copy by a tensor map, may follow the
        // pointer.
        LLVMPositionBuilderBefore(ptx->builder,
                                  LLVMGetLastInstruction(LLVMGetEntryBasicBlock(ptx->kernel)));
        ldc_ptx_call(ptx, "unknown", ldc_ptx_integer(ptx, 1), &member, 1);
    }
}
