// Links a program's units, then inlines every call and lifts variables out of memory.
//
// From Clang 21 on, a kernel's body is in a function __clang_ocl_kern_imp_NAME. Known to hold up to
// Clang 23.
#include "analyzer/kernels/frontends/compile/programs/module.h"

#include "analyzer/kernels/frontends/compile/slicer/ir.h"

#include <gio/gio.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Target.h>

// None of these passes adds, moves or merges an access to a parameter's memory.
// A library's header can define far more functions than the kernels call, so those go first.
#define FLATTEN "globaldce,function(sroa<preserve-cfg>),always-inline,function(sroa<preserve-cfg>)"
#define NORMALIZE \
    "function(sroa<preserve-cfg>," LDC_IR_LOWER_SWITCH ",fix-irreducible,loop-simplify,lcssa)"
#define UNROLL \
    "function(loop-unroll<O3;no-partial;no-peeling;no-runtime;no-upperbound;full-unroll-max=16>)"

bool ldc_module_is_translated(LLVMModuleRef module)
{
    return LLVMGetNamedMetadataNumOperands(module, "spirv.MemoryModel") > 0;
}

bool ldc_function_is_kernel(LLVMValueRef function)
{
    return LLVMGetFunctionCallConv(function) == LLVMSPIRKERNELCallConv &&
           !LLVMIsDeclaration(function);
}

// Without a handler, LLVM ends the process at a link error.
static void ignore_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *data)
{
    (void)diagnostic, (void)data;
}

static LLVMModuleRef read_unit(LLVMContextRef context, GBytes *bitcode, GError **error)
{
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(
        g_bytes_get_data(bitcode, NULL), g_bytes_get_size(bitcode), "unit", false);
    LLVMModuleRef module = NULL;
    if (LLVMParseBitcodeInContext2(context, buffer, &module))
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_FAILED, "the compiler gave no valid bitcode");
    LLVMDisposeMemoryBuffer(buffer);
    return module;
}

// An inline function of a shared header is defined in every unit.
static void keep_duplicates_private(LLVMModuleRef program, LLVMModuleRef unit)
{
    for (LLVMValueRef function = LLVMGetFirstFunction(unit); function;
         function = LLVMGetNextFunction(function)) {
        LLVMValueRef namesake =
            LLVMGetNamedFunction(program, LLVMGetValueName2(function, &(size_t){0}));
        if (namesake && !LLVMIsDeclaration(namesake) && !LLVMIsDeclaration(function))
            LLVMSetLinkage(function, LLVMInternalLinkage);
    }
}

static bool is_private_variable(LLVMValueRef pointer)
{
    while (LLVMIsAGetElementPtrInst(pointer))
        pointer = LLVMGetOperand(pointer, 0);
    return LLVMIsAAllocaInst(pointer);
}

// Kernels mark a variable volatile to steer the optimizer, as CLBlast does with an index. Nobody
// else can change it, and left so it would stay in memory, where its value is not followed.
static void drop_private_volatility(LLVMValueRef function)
{
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef instruction = LLVMGetFirstInstruction(block); instruction;
             instruction = LLVMGetNextInstruction(instruction)) {
            bool stores = LLVMIsAStoreInst(instruction);
            if ((stores || LLVMIsALoadInst(instruction)) &&
                is_private_variable(LLVMGetOperand(instruction, stores)))
                LLVMSetVolatile(instruction, false);
        }
}

// From Clang 21 on, a kernel is a stub around a function that has its body. Inlining that function
// would copy each struct parameter to a variable, whose bytes are no longer known to be the host's.
// So the function takes the stub's place, which gives the form that earlier versions make.
static void replace_stub(LLVMModuleRef module, LLVMValueRef stub)
{
    g_autofree char *name = g_strdup(LLVMGetValueName2(stub, &(size_t){0}));
    g_autofree char *body_name = g_strconcat("__clang_ocl_kern_imp_", name, NULL);
    LLVMValueRef body = LLVMGetNamedFunction(module, body_name);
    if (!body || LLVMIsDeclaration(body) || LLVMTypeOf(body) != LLVMTypeOf(stub))
        return;
    LLVMAttributeRef uniform = ldc_ir_uniform_groups_attribute(stub);
    if (uniform)
        LLVMAddAttributeAtIndex(body, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, uniform);
    LLVMReplaceAllUsesWith(stub, body);
    LLVMDeleteFunction(stub);
    LLVMSetValueName2(body, name, strlen(name));
    LLVMSetFunctionCallConv(body, LLVMSPIRKERNELCallConv);
    for (LLVMUseRef use = LLVMGetFirstUse(body); use; use = LLVMGetNextUse(use))
        if (LLVMIsACallInst(LLVMGetUser(use)) && LLVMGetCalledValue(LLVMGetUser(use)) == body)
            LLVMSetInstructionCallConv(LLVMGetUser(use), LLVMSPIRKERNELCallConv);
}

static void replace_stubs(LLVMModuleRef module)
{
    for (LLVMValueRef function = LLVMGetFirstFunction(module), next; function; function = next) {
        next = LLVMGetNextFunction(function);
        if (ldc_function_is_kernel(function))
            replace_stub(module, function);
    }
}

static void prepare_functions(LLVMModuleRef module)
{
    LLVMAttributeRef always = LLVMCreateEnumAttribute(LLVMGetModuleContext(module),
                                                      ldc_ir_attribute_kind("alwaysinline"), 0);
    LLVMAttributeIndex whole = (LLVMAttributeIndex)LLVMAttributeFunctionIndex;
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function)) {
        if (LLVMIsDeclaration(function))
            continue;
        drop_private_volatility(function);
        LLVMRemoveEnumAttributeAtIndex(function, whole, ldc_ir_attribute_kind("noinline"));
        LLVMRemoveEnumAttributeAtIndex(function, whole, ldc_ir_attribute_kind("optnone"));
        LLVMAddAttributeAtIndex(function, whole, always);
        // Once inlined, a private function is deleted, and later passes need not visit it.
        if (!ldc_function_is_kernel(function))
            LLVMSetLinkage(function, LLVMInternalLinkage);
    }
}

static bool is_only_read(LLVMValueRef pointer)
{
    for (LLVMUseRef use = LLVMGetFirstUse(pointer); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        bool derives = ldc_ir_opcode(user) == LLVMGetElementPtr || ldc_ir_is_pointer_cast(user);
        bool copies = LLVMIsAMemCpyInst(user) && LLVMGetOperand(user, 0) != pointer;
        if (derives ? !is_only_read(user) : !copies && !LLVMIsALoadInst(user))
            return false;
    }
    return true;
}

// A struct parameter that the kernel changes becomes a variable, so that every remaining load from
// a parameter gives the bytes that the host passed.
static void copy_changed_structs(LLVMModuleRef module, LLVMValueRef kernel)
{
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
    for (unsigned i = 0; i < LLVMCountParams(kernel); i++) {
        LLVMValueRef parameter = LLVMGetParam(kernel, i);
        LLVMTypeRef type = ldc_ir_struct_parameter(kernel, i);
        if (!type || is_only_read(parameter))
            continue;
        LLVMPositionBuilderBefore(builder, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(kernel)));
        LLVMValueRef copy = LLVMBuildAlloca(builder, type, "");
        LLVMReplaceAllUsesWith(parameter, copy);
        LLVMValueRef size =
            LLVMConstInt(LLVMInt64TypeInContext(LLVMGetModuleContext(module)),
                         LLVMABISizeOfType(LLVMGetModuleDataLayout(module), type), false);
        LLVMBuildMemCpy(builder, copy, 1, parameter, 1, size);
    }
    LLVMDisposeBuilder(builder);
}

// The host cannot write a variable at program scope, so one that no kernel writes keeps its value.
// An extension lets it write those of SPIR-V, as for SYCL's device_global.
static void find_constants(LLVMModuleRef module)
{
    if (ldc_module_is_translated(module))
        return;
    for (LLVMValueRef variable = LLVMGetFirstGlobal(module); variable;
         variable = LLVMGetNextGlobal(variable))
        if (ldc_ir_is_lasting_variable(variable) && LLVMGetInitializer(variable) &&
            is_only_read(variable))
            LLVMSetGlobalConstant(variable, true);
}

bool ldc_module_flatten(LLVMModuleRef module, GError **error)
{
    replace_stubs(module);
    prepare_functions(module);
    if (!ldc_ir_run_passes(module, FLATTEN, error))
        return false;
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function))
        if (ldc_function_is_kernel(function))
            copy_changed_structs(module, function);
    find_constants(module);
    return ldc_ir_run_passes(module, NORMALIZE, error);
}

// A pragma would let a loop grow far past the limits of a slice.
static void drop_loop_pragmas(LLVMModuleRef module, LLVMValueRef function)
{
    static const char name[] = "llvm.loop";
    unsigned kind = LLVMGetMDKindIDInContext(LLVMGetModuleContext(module), name, sizeof name - 1);
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        LLVMSetMetadata(LLVMGetBasicBlockTerminator(block), kind, NULL);
}

bool ldc_module_unroll(LLVMModuleRef module)
{
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function))
        drop_loop_pragmas(module, function);
    return ldc_ir_run_passes(module, UNROLL "," NORMALIZE, NULL);
}

LLVMModuleRef ldc_module_link(LLVMContextRef context, const GPtrArray *units, GError **error)
{
    LLVMContextSetDiagnosticHandler(context, ignore_diagnostic, NULL);
    LLVMModuleRef program = read_unit(context, units->pdata[0], error);
    for (unsigned i = 1; program && i < units->len; i++) {
        LLVMModuleRef unit = read_unit(context, units->pdata[i], error);
        if (!unit)
            return NULL;
        keep_duplicates_private(program, unit);
        if (LLVMLinkModules2(program, unit)) {
            g_set_error(error, G_IO_ERROR, G_IO_ERROR_FAILED, "the program's units do not link");
            return NULL;
        }
    }
    return program;
}
