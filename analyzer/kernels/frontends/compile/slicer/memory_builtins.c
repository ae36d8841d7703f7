// Says what OpenCL C's built-in functions and LLVM's intrinsics read and write.
#include "analyzer/kernels/frontends/compile/slicer/ir.h"
#include "analyzer/kernels/frontends/compile/slicer/slicer.h"

enum { READS = 1, WRITES = 2, EXCHANGES = 4, COMPARES = 8, STRIDED = 16 };

typedef struct {
    LdcSlicer *slicer;
    LdcNodes *nodes;
    LLVMValueRef call;
    LdcCallee callee;
    unsigned traits;
} Call;

static LdcIrAccess access_of(const Call *call, unsigned index, bool writes, uint64_t size)
{
    return ldc_slicer_plain_access(call->slicer, call->call, LLVMGetOperand(call->call, index),
                                   writes, size);
}

static bool is_pointer(const Call *call, unsigned index)
{
    return index < LLVMGetNumArgOperands(call->call) &&
           ldc_ir_is_reference(LLVMGetOperand(call->call, index));
}

// A size_t of 32 bits wraps as an address does, so it extends by its sign.
static LdcNodeId times(const Call *call, unsigned index, uint64_t factor)
{
    LdcNodeId count = ldc_slicer_operand(call->slicer, call->call, index, 0);
    return ldc_node_with_constant(call->nodes, LDC_OP_MULTIPLY,
                                  ldc_node_resize(call->nodes, count, 64, true), (int64_t)factor);
}

static uint64_t lane_size(const Call *call, LLVMValueRef value)
{
    return LLVMStoreSizeOfType(call->slicer->layout, ldc_ir_lane_type(value));
}

static bool access_nothing(const Call *call)
{
    (void)call;
    return true;
}

static bool access_vector(const Call *call)
{
    bool writes = call->traits & WRITES;
    unsigned pointer = writes ? 2 : 1;
    if (!is_pointer(call, pointer))
        return false;
    LLVMValueRef value = writes ? LLVMGetOperand(call->call, 0) : call->call;
    uint64_t size = strstr(call->callee.name, "_half") ? 2 : lane_size(call, value);
    unsigned count = ldc_ir_lane_count(value);
    bool padded = count == 3 && strstr(call->callee.name, "a_half");
    LdcIrAccess access = access_of(call, pointer, writes, count * size);
    access.offset = times(call, pointer - 1, (padded ? 4 : count) * size);
    if (writes)
        ldc_slicer_add_access(call->slicer, access);
    else
        ldc_slicer_add_read(call->slicer, access, (LdcLoadedLanes){0, count, (unsigned)size});
    return true;
}

static bool access_atomic(const Call *call)
{
    unsigned size = ldc_callee_pointee_size(&call->callee);
    if (!size || !is_pointer(call, 0))
        return false;
    if (call->traits & READS) {
        LdcIrAccess read = access_of(call, 0, false, size);
        read.flags = LDC_ACCESS_ATOMIC;
        if (call->traits & EXCHANGES && !LLVMGetFirstUse(call->call))
            read.flags |= LDC_ACCESS_DISCARDED;
        ldc_slicer_add_access(call->slicer, read);
    }
    // The second pointer of atomic_compare_exchange holds the expected value, then the found one.
    if (is_pointer(call, 1))
        ldc_slicer_add_access(call->slicer, access_of(call, 1, false, size));
    for (unsigned i = 0; call->traits & WRITES && i < 2 && is_pointer(call, i); i++) {
        LdcIrAccess write = access_of(call, i, true, size);
        write.flags = i == 0 ? LDC_ACCESS_ATOMIC : 0;
        if (call->traits & COMPARES)
            write.guard =
                ldc_slicer_memory_contents(call->slicer, LLVMGetOperand(call->call, 0), 1);
        ldc_slicer_add_access(call->slicer, write);
    }
    return true;
}

// Only the first and last elements get exact accesses. Those between are in the footprint, but
// cannot be witnesses.
static void add_strided(const Call *call, LdcIrAccess access, uint64_t size)
{
    LdcNodes *nodes = call->nodes;
    LdcNodeId count = times(call, 2, 1);
    LdcNodeId before_last = ldc_node_with_constant(nodes, LDC_OP_ADD, count, -1);
    LdcNodeId last = ldc_node_binary(nodes, LDC_OP_MULTIPLY, before_last, times(call, 3, size));
    access.guard = ldc_node_compare(nodes, LDC_GREATER, count, 0);
    ldc_slicer_add_access(call->slicer, access);

    LdcIrAccess between = access;
    between.size = last;
    between.guard = ldc_node_binary(nodes, LDC_OP_AND, access.guard, ldc_node_opaque(nodes, 1));
    ldc_slicer_add_access(call->slicer, between);
    access.offset = last;
    ldc_slicer_add_access(call->slicer, access);
}

static bool access_group_copy(const Call *call)
{
    unsigned size = ldc_callee_pointee_size(&call->callee);
    if (!size || !is_pointer(call, 0) || !is_pointer(call, 1) ||
        LLVMGetNumArgOperands(call->call) < 4)
        return false;
    for (unsigned i = 2; i-- > 0;) {
        LdcIrAccess access = access_of(call, i, i == 0, size);
        if (call->traits & STRIDED &&
            LLVMGetPointerAddressSpace(LLVMTypeOf(access.pointer)) != LDC_SPACE_LOCAL) {
            add_strided(call, access, size);
        } else {
            access.size = times(call, 2, size);
            ldc_slicer_add_access(call->slicer, access);
        }
    }
    return true;
}

static bool access_bytes(const Call *call)
{
    for (unsigned i = call->traits & READS ? 2 : 1; i-- > 0;) {
        LdcIrAccess access = access_of(call, i, i == 0, 0);
        access.size = times(call, 2, 1);
        access.flags = LDC_ACCESS_COPY;
        // Which fields of a variable that stays in memory are used is not followed.
        if (i == 1 && ldc_slicer_is_private(call->slicer, LLVMGetOperand(call->call, 0)))
            access.unsure_parts = LDC_ALL_PARTS;
        ldc_slicer_add_access(call->slicer, access);
    }
    return true;
}

static bool access_second_result(const Call *call)
{
    ldc_slicer_add_access(call->slicer, access_of(call, LLVMGetNumArgOperands(call->call) - 1, true,
                                                  (uint64_t)ldc_ir_second_result_size(call->call) *
                                                      ldc_ir_lane_count(call->call)));
    return true;
}

static bool access_image(const Call *call)
{
    if (!is_pointer(call, 0))
        return false;
    LdcIrAccess access = access_of(call, 0, call->traits & WRITES, 1);
    access.flags = LDC_ACCESS_IMAGE;
    ldc_slicer_add_access(call->slicer, access);
    return true;
}

// The first match counts.
static const struct {
    const char *pattern;
    bool (*access)(const Call *call);
    unsigned traits;
} builtins[] = {
    {"vload*", access_vector, READS},
    {"vstore*", access_vector, WRITES},
    {"atomic_load*", access_atomic, READS},
    {"atomic_store*", access_atomic, WRITES},
    {"atomic_init", access_atomic, WRITES},
    {"atomic_flag_clear*", access_atomic, WRITES},
    {"atom*_cmpxchg", access_atomic, READS | WRITES | COMPARES},
    {"atomic_compare_exchange*", access_atomic, READS | WRITES | COMPARES},
    {"atom*_xchg", access_atomic, READS | WRITES | EXCHANGES},
    {"atomic_exchange*", access_atomic, READS | WRITES | EXCHANGES},
    {"atomic_*", access_atomic, READS | WRITES},
    {"atom_*", access_atomic, READS | WRITES},
    {"async_work_group_copy", access_group_copy, 0},
    {"async_work_group_strided_copy", access_group_copy, STRIDED},
    {"llvm.memcpy.*", access_bytes, READS | WRITES},
    {"llvm.memmove.*", access_bytes, READS | WRITES},
    {"llvm.memset.*", access_bytes, WRITES},
    {"read_image*", access_image, READS},
    {"write_image*", access_image, WRITES},
    {"get_image_*", access_nothing, 0},
    {"get_fence", access_nothing, 0},
    {"prefetch", access_nothing, 0},
    {"llvm.prefetch*", access_nothing, 0},
    {"llvm.assume", access_nothing, 0},
};

bool ldc_slicer_add_call_accesses(LdcSlicer *slicer, LLVMValueRef instruction)
{
    Call call = {slicer, &slicer->nodes, instruction, ldc_ir_callee(instruction), 0};
    if (!*call.callee.signature && !g_str_has_prefix(call.callee.name, "llvm."))
        return g_str_equal(call.callee.name, "printf");
    if (ldc_ir_second_result_size(instruction))
        return access_second_result(&call);
    for (size_t i = 0; i < G_N_ELEMENTS(builtins); i++)
        if (g_pattern_match_simple(builtins[i].pattern, call.callee.name)) {
            call.traits = builtins[i].traits;
            return builtins[i].access(&call);
        }
    return false;
}
