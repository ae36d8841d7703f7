// Lowers the built-in functions that ask where a work-item is, or make work-items meet.
#include "analyzer/kernels/frontends/compile/lowering/lowering.h"

#define ARGUMENT(index) ldc_lower_operand(lowering, call, index, 0)

static bool lower_query(LdcLowering *lowering, LLVMValueRef call, const char *name)
{
#define NAME(query) "get_" #query,
    static const char *const names[] = {LDC_BODY_QUERIES(NAME)};
    for (unsigned i = 0; i < G_N_ELEMENTS(names); i++) {
        if (!g_str_equal(name, names[i]))
            continue;
        LdcValueId dimension =
            LLVMGetNumArgOperands(call) ? ARGUMENT(0) : ldc_lower_number(lowering, 0);
        *ldc_lower_results(lowering, call) =
            LDC_EMIT_1(lowering, LDC_BODY_QUERY, ldc_lower_width(lowering, call), 0, i, dimension);
        return true;
    }
    return false;
}

// The stride of a strided copy is that of its side in global memory.
static void lower_async_copy(LdcLowering *lowering, LLVMValueRef call, const LdcCallee *callee)
{
    LdcValueId one = ldc_lower_number(lowering, 1);
    LdcValueId stride = strstr(callee->name, "strided") ? ARGUMENT(3) : one;
    bool stores =
        LLVMGetPointerAddressSpace(LLVMTypeOf(LLVMGetOperand(call, 0))) == LDC_SPACE_GLOBAL;
    LDC_EMIT_2(lowering, LDC_BODY_STRIDE, 0, 0, 0, stores ? stride : one, stores ? one : stride);
    LDC_EMIT_3(lowering, LDC_BODY_ASYNC_COPY, 8, LDC_BODY_CONVERGENT,
               ldc_callee_pointee_size(callee), ARGUMENT(0), ARGUMENT(1), ARGUMENT(2));
    // The event is the one that was passed, or else one that stands for this place in the code.
    unsigned last = LLVMGetNumArgOperands(call) - 1;
    *ldc_lower_results(lowering, call) =
        LLVMIsNull(LLVMGetOperand(call, last))
            ? ldc_lower_number(lowering, lowering->instructions->len)
            : ARGUMENT(last);
}

// All work-items must wait for the same events. The first stands for them.
static void lower_wait(LdcLowering *lowering, LLVMValueRef call)
{
    LdcValueId event =
        ARGUMENT(0) == ldc_lower_number(lowering, 0)
            ? LDC_BODY_NO_OPERAND
            : LDC_EMIT_1(lowering, LDC_BODY_LOAD, 8 * LLVMPointerSize(lowering->layout),
                         LDC_BODY_SPECULATIVE, 0, ARGUMENT(1));
    LDC_EMIT_2(lowering, LDC_BODY_ASYNC_WAIT, 0, LDC_BODY_CONVERGENT, 0, ARGUMENT(0), event);
}

static bool is_named(const char *name, const char *pattern)
{
    return g_pattern_match_simple(pattern, name);
}

bool ldc_lower_group_call(LdcLowering *lowering, LLVMValueRef call, const LdcCallee *callee)
{
    const char *name = callee->name;
    unsigned count = LLVMGetNumArgOperands(call);
    LdcValueId both = ldc_lower_number(lowering, LDC_BODY_LOCAL_FENCE | LDC_BODY_GLOBAL_FENCE);
    if (count > 0 && (is_named(name, "barrier") || is_named(name, "work_group_barrier")))
        LDC_EMIT_1(lowering, LDC_BODY_BARRIER, 0, LDC_BODY_CONVERGENT, 0, ARGUMENT(0));
    // Drivers build the collective functions from barriers, and programs may count on that.
    else if (is_named(name, "work_group_*") || is_named(name, LDC_IR_LOOSE_BARRIER))
        LDC_EMIT_1(lowering, LDC_BODY_BARRIER, 0, *name == 'w' ? LDC_BODY_CONVERGENT : 0, 0, both);
    else if (count > 0 && is_named(name, LDC_IR_WARP_BARRIER))
        LDC_EMIT_1(lowering, LDC_BODY_SUB_GROUP_BARRIER, 0, 0, 0, ARGUMENT(0));
    else if (is_named(name, "sub_group_barrier"))
        LDC_EMIT_1(lowering, LDC_BODY_SUB_GROUP_BARRIER, 0, 0, 0,
                   ldc_lower_number(lowering, UINT32_MAX));
    else if (is_named(name, "sub_group_*") || is_named(name, "intel_sub_group_shuffle*"))
        LDC_EMIT_0(lowering, LDC_BODY_SUB_GROUP_BARRIER);
    else if (count >= 4 && ldc_callee_pointee_size(callee) &&
             (is_named(name, "async_work_group_copy") ||
              is_named(name, "async_work_group_strided_copy")))
        lower_async_copy(lowering, call, callee);
    else if (count == 2 && is_named(name, "wait_group_events"))
        lower_wait(lowering, call);
    else
        return lower_query(lowering, call, name);
    return true;
}
