// Each rewrite leaves what the kernel does as it is, or makes a part of that unknown.
#include "analyzer/kernels/frontends/compile/spirv/forms.h"

#include "analyzer/kernels/frontends/compile/lowering/body.h"
#include "analyzer/kernels/frontends/compile/programs/module.h"
#include "analyzer/kernels/frontends/compile/slicer/ir.h"

// Without an optimizer, Clang marks each function noinline and stores each parameter in a variable.
static bool is_plain(LLVMValueRef function)
{
    if (!LLVMGetEnumAttributeAtIndex(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
                                     ldc_ir_attribute_kind("noinline")))
        return false;
    for (unsigned i = 0; i < LLVMCountParams(function); i++) {
        LLVMUseRef use = LLVMGetFirstUse(LLVMGetParam(function, i));
        if (!ldc_ir_struct_parameter(function, i) &&
            (!use || LLVMGetNextUse(use) ||
             !(LLVMIsAStoreInst(LLVMGetUser(use)) || LLVMIsACallInst(LLVMGetUser(use)))))
            return false;
    }
    return true;
}

bool ldc_spirv_is_optimized(LLVMModuleRef module)
{
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function))
        if (ldc_function_is_kernel(function) && !is_plain(function))
            return true;
    return false;
}

static bool matches(const char *pattern, const char *name)
{
    return g_regex_match_simple(pattern, name, 0, 0);
}

// What the translator has no OpenCL C function for, or the simulator no rule, may order work-items
// or give each another value. So it must not pass for a function of its arguments.
static void hide_unknown_functions(LLVMModuleRef module)
{
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function))
        if (LLVMIsDeclaration(function) &&
            matches(
                "__spirv_(?!ocl_|Convert|[SU]+Dot|BitReverse|BitField)|intel_work_group_barrier",
                LLVMGetValueName2(function, &(size_t){0})))
            LLVMSetValueName2(function, LDC_IR_STOP, strlen(LDC_IR_STOP));
}

// The translator stores a compare-and-swap's expected value in a variable, and loads the old value
// from that. OpenCL C 1.2's function passes both as values.
static void rewrite_swap(LLVMBuilderRef builder, LLVMValueRef call)
{
    LLVMValueRef variable = ldc_ir_strip_casts(LLVMGetOperand(call, 1));
    LLVMValueRef load = LLVMGetNextInstruction(call), store = LLVMGetPreviousInstruction(call);
    while (store && ldc_ir_is_pointer_cast(store))
        store = LLVMGetPreviousInstruction(store);
    if (LLVMGetFirstUse(call) || !LLVMIsAAllocaInst(variable) || !LLVMIsALoadInst(load) ||
        ldc_ir_strip_casts(LLVMGetOperand(load, 0)) != variable || !LLVMIsAStoreInst(store) ||
        LLVMGetOperand(store, 1) != variable)
        return;
    LLVMValueRef arguments[] = {ldc_ir_strip_casts(LLVMGetOperand(call, 0)),
                                LLVMGetOperand(store, 0), LLVMGetOperand(call, 2)};
    LLVMTypeRef types[] = {LLVMTypeOf(arguments[0]), LLVMTypeOf(load), LLVMTypeOf(load)};
    LLVMTypeRef type = LLVMFunctionType(LLVMTypeOf(load), types, G_N_ELEMENTS(types), false);
    LLVMModuleRef module = LLVMGetGlobalParent(LLVMGetCalledValue(call));
    g_autofree char *name =
        g_strdup_printf(ldc_ir_node_width(LLVMTypeOf(load)) == 32 ? "_Z14atomic_cmpxchgPU3AS%uVjjj"
                                                                  : "_Z12atom_cmpxchgPU3AS%uVmmm",
                        LLVMGetPointerAddressSpace(types[0]));
    LLVMValueRef function = LLVMGetNamedFunction(module, name);
    LLVMPositionBuilderBefore(builder, call);
    LLVMValueRef swap =
        LLVMBuildCall2(builder, type, function ? function : LLVMAddFunction(module, name, type),
                       arguments, G_N_ELEMENTS(arguments), "");
    LLVMReplaceAllUsesWith(load, swap);
    LLVMInstructionEraseFromParent(call);
}

static void rewrite_call(LLVMBuilderRef builder, LLVMValueRef call)
{
    LdcCallee callee = ldc_ir_callee(call);
    // The translator gives a call its function's attributes.
    LLVMRemoveCallSiteEnumAttribute(call, (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
                                    ldc_ir_attribute_kind("noinline"));
    if (g_str_has_prefix(callee.name, "llvm.expect.")) {
        LLVMReplaceAllUsesWith(call, LLVMGetOperand(call, 0));
        LLVMInstructionEraseFromParent(call);
    } else if (g_str_has_prefix(callee.name, "llvm.lifetime.") ||
               g_str_equal(callee.name, "llvm.assume")) {
        LLVMInstructionEraseFromParent(call);
    } else if (g_str_has_prefix(callee.name, "atomic_compare_exchange") &&
               LLVMGetNumArgOperands(call) > 2) {
        rewrite_swap(builder, call);
    }
}

void ldc_spirv_rewrite(LLVMModuleRef module)
{
    hide_unknown_functions(module);
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
    g_autoptr(GPtrArray) all = ldc_ir_list_instructions(module);
    for (guint i = 0; i < all->len; i++) {
        LLVMValueRef instruction = all->pdata[i];
        // SPIR-V's pointers have types, and LLVM's do not.
        if (LLVMIsABitCastInst(instruction) &&
            LLVMTypeOf(instruction) == LLVMTypeOf(LLVMGetOperand(instruction, 0))) {
            LLVMReplaceAllUsesWith(instruction, LLVMGetOperand(instruction, 0));
            LLVMInstructionEraseFromParent(instruction);
        } else if (LLVMIsACallInst(instruction)) {
            rewrite_call(builder, instruction);
        }
    }
    LLVMDisposeBuilder(builder);
}

// An optimizer moves a load ahead of its condition only where it knows the variable's size.
static bool may_be_early(LLVMValueRef load)
{
    LLVMValueRef base = LLVMGetOperand(load, 0);
    while (ldc_ir_is_pointer_cast(base) || ldc_ir_opcode(base) == LLVMGetElementPtr)
        base = LLVMGetOperand(base, 0);
    return LLVMIsAAllocaInst(base) || LLVMIsAGlobalVariable(base);
}

// A sampler that the host passes is not known.
static void forget_samplers(LLVMValueRef call)
{
    LdcCallee callee = ldc_ir_callee(call);
    if (g_str_has_prefix(callee.name, "read_image") && strstr(callee.signature, "ocl_sampler") &&
        LLVMGetNumArgOperands(call) > 1 && LLVMIsAArgument(LLVMGetOperand(call, 1)))
        LLVMSetOperand(call, 1, LLVMGetPoison(LLVMTypeOf(LLVMGetOperand(call, 1))));
}

void ldc_spirv_rewrite_flat(LLVMModuleRef module, bool is_optimized)
{
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
    g_autoptr(GPtrArray) all = ldc_ir_list_instructions(module);
    for (guint i = 0; i < all->len; i++) {
        LLVMValueRef instruction = all->pdata[i];
        if (LLVMIsAIntToPtrInst(instruction) &&
            ldc_ir_opcode(LLVMGetOperand(instruction, 0)) == LLVMPtrToInt &&
            LLVMGetIntTypeWidth(ldc_ir_lane_type(LLVMGetOperand(instruction, 0))) == 64) {
            LLVMPositionBuilderBefore(builder, instruction);
            LLVMReplaceAllUsesWith(
                instruction,
                LLVMBuildPointerCast(builder, LLVMGetOperand(LLVMGetOperand(instruction, 0), 0),
                                     LLVMTypeOf(instruction), ""));
        } else if (LLVMIsALoadInst(instruction) && is_optimized && may_be_early(instruction)) {
            LLVMSetValueName2(instruction, LDC_IR_EARLY_LOAD, strlen(LDC_IR_EARLY_LOAD));
        } else if (LLVMIsACallInst(instruction)) {
            forget_samplers(instruction);
        }
    }
    LLVMDisposeBuilder(builder);
}
