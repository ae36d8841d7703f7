// Follows the addresses within a struct to the loads of its pointers, and replaces those.
#include "analyzer/kernels/frontends/compile/programs/members.h"

#include "analyzer/kernels/frontends/compile/slicer/ir.h"
#include "analyzer/kernels/limits.h"

#include <llvm-c/DebugInfo.h>
#include <llvm-c/Target.h>

enum { MAX_MEMBERS = 64, POINTER_BYTES = 8, MAX_OFFSET = 4096 };

typedef struct {
    LLVMTargetDataRef layout;
    GArray *members;
    unsigned parameter;
} Search;

static bool may_point_to_buffer(LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    if (LLVMGetTypeKind(type) != LLVMPointerTypeKind)
        return false;
    unsigned space = LLVMGetPointerAddressSpace(type);
    return space == LDC_SPACE_GLOBAL || space == LDC_SPACE_CONSTANT || space == LDC_SPACE_GENERIC;
}

// An optimizer may copy a pointer as an integer.
static bool loads_pointer(const Search *search, LLVMValueRef load)
{
    bool is_pointer = may_point_to_buffer(load);
    for (LLVMUseRef use = LLVMGetFirstUse(load); use; use = LLVMGetNextUse(use))
        is_pointer |=
            LLVMIsAIntToPtrInst(LLVMGetUser(use)) && may_point_to_buffer(LLVMGetUser(use));
    return is_pointer && LLVMGetFirstUse(load) &&
           LLVMStoreSizeOfType(search->layout, LLVMTypeOf(load)) == POINTER_BYTES;
}

static void clear_member(void *member)
{
    g_ptr_array_unref(((LdcStructPointer *)member)->loads);
}

static void add_load(const Search *search, uint64_t offset, LLVMValueRef load)
{
    GArray *members = search->members;
    guint index = members->len;
    const LdcStructPointer *all = (const LdcStructPointer *)members->data;
    while (index && all[index - 1].parameter == search->parameter &&
           all[index - 1].offset >= offset)
        index--;
    if (index == members->len || all[index].offset != offset) {
        if (members->len == MAX_MEMBERS)
            return;
        g_array_insert_vals(
            members, index,
            &(LdcStructPointer){search->parameter, (unsigned)offset, g_ptr_array_new()}, 1);
    }
    g_ptr_array_add(g_array_index(members, LdcStructPointer, index).loads, load);
}

// False where an index is no constant.
static bool add_indices(const Search *search, LLVMValueRef element, uint64_t *offset)
{
    LLVMTypeRef type = LLVMGetGEPSourceElementType(element);
    for (unsigned i = 1; i < (unsigned)LLVMGetNumOperands(element); i++) {
        if (!LLVMIsAConstantInt(LLVMGetOperand(element, i)))
            return false;
        uint64_t index = (uint64_t)LLVMConstIntGetSExtValue(LLVMGetOperand(element, i));
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            *offset += LLVMOffsetOfElement(search->layout, type, (unsigned)index);
            type = LLVMStructGetTypeAtIndex(type, (unsigned)index);
        } else {
            type = i > 1 ? LLVMGetElementType(type) : type;
            *offset += index * LLVMABISizeOfType(search->layout, type);
        }
    }
    return true;
}

static void follow(const Search *search, LLVMValueRef address, uint64_t offset, unsigned depth)
{
    for (LLVMUseRef use = LLVMGetFirstUse(address); use && depth < LDC_LIMIT_EXPRESSION_DEPTH;
         use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        uint64_t further = offset;
        if (ldc_ir_is_pointer_cast(user) ||
            (LLVMIsAGetElementPtrInst(user) && add_indices(search, user, &further)))
            follow(search, user, further, depth + 1);
        else if (LLVMIsALoadInst(user) && offset % POINTER_BYTES == 0 && offset < MAX_OFFSET &&
                 loads_pointer(search, user))
            add_load(search, offset, user);
    }
}

GArray *ldc_members_find(LLVMValueRef kernel)
{
    Search search = {LLVMGetModuleDataLayout(LLVMGetGlobalParent(kernel)),
                     g_array_new(false, false, sizeof(LdcStructPointer)), 0};
    g_array_set_clear_func(search.members, clear_member);
    unsigned count = LLVMCountParams(kernel);
    if (LLVMGetFirstUse(kernel) || count > LDC_LIMIT_PARAMETERS - MAX_MEMBERS)
        return search.members;
    for (; search.parameter < count; search.parameter++)
        if (ldc_ir_struct_parameter(kernel, search.parameter))
            follow(&search, LLVMGetParam(kernel, search.parameter), 0, 0);
    return search.members;
}

static void copy_attributes(LLVMValueRef from, LLVMValueRef to, LLVMAttributeIndex index)
{
    unsigned count = LLVMGetAttributeCountAtIndex(from, index);
    g_autofree LLVMAttributeRef *attributes = g_new(LLVMAttributeRef, count + 1);
    LLVMGetAttributesAtIndex(from, index, attributes);
    for (unsigned i = 0; i < count; i++)
        LLVMAddAttributeAtIndex(to, index, attributes[i]);
}

static LLVMValueRef widen(LLVMValueRef kernel, unsigned further)
{
    LLVMModuleRef module = LLVMGetGlobalParent(kernel);
    LLVMContextRef context = LLVMGetModuleContext(module);
    unsigned count = LLVMCountParams(kernel);
    g_autofree LLVMTypeRef *types = g_new(LLVMTypeRef, count + further);
    for (unsigned i = 0; i < count + further; i++)
        types[i] = i < count ? LLVMTypeOf(LLVMGetParam(kernel, i))
                             : LLVMPointerTypeInContext(context, LDC_SPACE_GLOBAL);
    LLVMValueRef wide = LLVMAddFunction(
        module, "",
        LLVMFunctionType(LLVMVoidTypeInContext(context), types, count + further, false));
    LLVMSetFunctionCallConv(wide, LLVMGetFunctionCallConv(kernel));
    LLVMSetSubprogram(wide, LLVMGetSubprogram(kernel));
    copy_attributes(kernel, wide, (LLVMAttributeIndex)LLVMAttributeFunctionIndex);
    for (unsigned i = 0; i < count; i++) {
        copy_attributes(kernel, wide, i + 1);
        LLVMReplaceAllUsesWith(LLVMGetParam(kernel, i), LLVMGetParam(wide, i));
    }
    for (LLVMBasicBlockRef block; (block = LLVMGetFirstBasicBlock(kernel));) {
        LLVMRemoveBasicBlockFromParent(block);
        LLVMAppendExistingBasicBlock(wide, block);
    }
    g_autofree char *name = g_strdup(LLVMGetValueName2(kernel, &(size_t){0}));
    LLVMDeleteFunction(kernel);
    LLVMSetValueName2(wide, name, strlen(name));
    return wide;
}

// Puts the pointer, cast to the type of `value`, in that one's place.
static void replace(LLVMBuilderRef builder, LLVMValueRef value, LLVMValueRef pointer)
{
    if (LLVMGetFirstUse(value)) {
        LLVMPositionBuilderBefore(builder, value);
        LLVMReplaceAllUsesWith(value,
                               LLVMBuildPointerCast(builder, pointer, LLVMTypeOf(value), ""));
    }
    LLVMInstructionEraseFromParent(value);
}

LLVMValueRef ldc_members_make_parameters(LLVMValueRef kernel, const GArray *members)
{
    if (!members->len)
        return kernel;
    unsigned declared = LLVMCountParams(kernel);
    kernel = widen(kernel, members->len);
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetTypeContext(LLVMTypeOf(kernel)));
    for (guint i = 0; i < members->len; i++) {
        const GPtrArray *loads = g_array_index(members, LdcStructPointer, i).loads;
        LLVMValueRef pointer = LLVMGetParam(kernel, declared + i);
        for (guint j = 0; j < loads->len; j++) {
            for (LLVMUseRef use = LLVMGetFirstUse(loads->pdata[j]), next; use; use = next) {
                next = LLVMGetNextUse(use);
                if (LLVMIsAIntToPtrInst(LLVMGetUser(use)))
                    replace(builder, LLVMGetUser(use), pointer);
            }
            replace(builder, loads->pdata[j], pointer);
        }
    }
    LLVMDisposeBuilder(builder);
    return kernel;
}
