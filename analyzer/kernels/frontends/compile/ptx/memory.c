// Translates the instructions of PTX that take an address.
#include "analyzer/kernels/frontends/compile/ptx/translator.h"

enum { MOST_LANES = 8, LARGEST_COPY = 16 };

static LLVMValueRef as_pointer(LdcPtx *ptx, LLVMValueRef address)
{
    return LLVMBuildIntToPtr(ptx->builder, address, LLVMTypeOf(ptx->elsewhere), "");
}

void ldc_ptx_lose(LdcPtx *ptx, LLVMValueRef address)
{
    if (ptx->is_whole)
        ldc_ptx_stop(ptx);
    LLVMValueRef pointer = as_pointer(ptx, address);
    ldc_ptx_call(ptx, "unknown", ldc_ptx_integer(ptx, 1), &pointer, 1);
}

static LLVMValueRef advance(LdcPtx *ptx, LLVMValueRef pointer, LLVMValueRef bytes)
{
    return LLVMBuildGEP2(ptx->builder, ldc_ptx_integer(ptx, 8), pointer, &bytes, 1, "");
}

static bool is_address(LdcPtxTokens operand)
{
    return operand.end - operand.begin >= 3 && **operand.begin == '[' && *operand.end[-1] == ']';
}

// Reads [base], [base+4] or [base+-4].
static LLVMValueRef read_pointer(LdcPtx *ptx, LdcPtxTokens operand)
{
    const LdcPtxType word = {'u', 64};
    char **base = operand.begin + 1;
    LLVMValueRef pointer = ldc_ptx_find_parameter(ptx, *base);
    if (!pointer)
        pointer = as_pointer(ptx, ldc_ptx_get(ptx, (LdcPtxTokens){base, base + 1}, word));
    LdcPtxTokens offset = {base + 1 + ldc_ptx_is(base + 1, "+"), operand.end - 1};
    return offset.begin < offset.end ? advance(ptx, pointer, ldc_ptx_get(ptx, offset, word))
                                     : pointer;
}

// The kind of metadata that holds the file and line of an access, as one number.
static unsigned place_kind(LLVMValueRef access)
{
    return LLVMGetMDKindIDInContext(LLVMGetTypeContext(LLVMTypeOf(access)), "place",
                                    strlen("place"));
}

uint64_t ldc_ptx_place_of(const void *sources, LLVMValueRef access)
{
    (void)sources;
    LLVMValueRef node = LLVMGetMetadata(access, place_kind(access));
    return node ? LLVMConstIntGetZExtValue(LLVMGetOperand(node, 0)) : 0;
}

LLVMValueRef ldc_ptx_locate(LdcPtx *ptx, LLVMValueRef access)
{
    LLVMValueRef place = LLVMConstInt(ldc_ptx_integer(ptx, 64), ptx->place, false);
    LLVMSetMetadata(access, place_kind(access), LLVMMDNodeInContext(ptx->context, &place, 1));
    return access;
}

// Shared, local and constant memory are no parameter's, and their contents are not followed.
static bool is_elsewhere(const LdcPtxInstruction *instruction)
{
    return !ldc_ptx_has(instruction, "global") &&
           (ldc_ptx_has(instruction, "shared*") || ldc_ptx_has(instruction, "local") ||
            ldc_ptx_has(instruction, "const"));
}

static LLVMValueRef find_start(LdcPtx *ptx, const LdcPtxInstruction *instruction,
                               LdcPtxTokens address)
{
    bool may_be_parameter =
        ldc_ptx_has(instruction, "const") && (ptx->is_opencl || g_hash_table_size(ptx->globals));
    if (is_elsewhere(instruction) && !may_be_parameter && !ptx->is_whole)
        return ldc_ptx_has(instruction, "const") ? ptx->variables : ptx->elsewhere;
    LLVMValueRef pointer = read_pointer(ptx, address);
    return ptx->is_whole && ldc_ptx_has(instruction, "global")
               ? LLVMBuildAddrSpaceCast(ptx->builder, pointer,
                                        LLVMPointerTypeInContext(ptx->context, LDC_SPACE_GLOBAL),
                                        "")
               : pointer;
}

static unsigned read_lanes(LdcPtxTokens operand, LdcPtxTokens *lanes)
{
    if (operand.end - operand.begin > 2 && **operand.begin == '{')
        operand = (LdcPtxTokens){operand.begin + 1, operand.end - 1};
    return ldc_ptx_split(operand, lanes, MOST_LANES);
}

static bool is_strong(const LdcPtxInstruction *instruction)
{
    return ldc_ptx_has(instruction, "volatile") || ldc_ptx_has(instruction, "relaxed") ||
           ldc_ptx_has(instruction, "acquire") || ldc_ptx_has(instruction, "release");
}

// Each lane is an access of its own, so that a lane which nvcc loads only to fill a vector does not
// count as read.
static bool load_or_store(LdcPtx *ptx, const LdcPtxInstruction *instruction, bool stores)
{
    LdcPtxTokens lanes[MOST_LANES], address = instruction->operands[!stores];
    LdcPtxType type = instruction->types[0];
    unsigned count = read_lanes(instruction->operands[stores], lanes);
    // A vector may also be one register, whose lanes are not followed.
    if (!is_address(address) || (count == 1 && ldc_ptx_has(instruction, "v?")) || type.bits < 8 ||
        count > MOST_LANES || ldc_ptx_has(instruction, "async") || ldc_ptx_has(instruction, "bulk"))
        return false;
    LLVMValueRef start = find_start(ptx, instruction, address);
    for (unsigned i = 0; i < count; i++) {
        if (ldc_ptx_is(lanes[i].begin, "_"))
            continue;
        LLVMValueRef pointer =
            advance(ptx, start, LLVMConstInt(ldc_ptx_integer(ptx, 64), i * type.bits / 8, false));
        LLVMValueRef access =
            stores ? LLVMBuildStore(ptx->builder, ldc_ptx_get(ptx, lanes[i], type), pointer)
                   : LLVMBuildLoad2(ptx->builder, ldc_ptx_value_type(ptx, type), pointer, "");
        // A load before the wait must stay, although its value is used only after that.
        bool is_kept =
            is_strong(instruction) || (ptx->ends_at_wait && ldc_ptx_has(instruction, "global"));
        LLVMSetVolatile(ldc_ptx_locate(ptx, access),
                        is_kept && (ptx->is_whole || !is_elsewhere(instruction)));
        // A vector is aligned as a whole. Parameters are, too, but not here, where each starts
        // anew.
        if (ptx->is_whole)
            LLVMSetAlignment(access, i == 0 && count % 3 && !ldc_ptx_has(instruction, "param*")
                                         ? 1U << (g_bit_storage(count * type.bits / 8) - 1)
                                         : 1);
        if (!stores)
            ldc_ptx_set(ptx, lanes[i], access, type.kind == 's');
    }
    return true;
}

static bool atomic(LdcPtx *ptx, const LdcPtxInstruction *instruction, bool has_result)
{
    LdcPtxType type = instruction->types[0];
    LdcPtxTokens address = instruction->operands[has_result];
    if (!is_address(address) || type.bits < 16 || type.bits > 64 ||
        ldc_ptx_has(instruction, "v?") || ldc_ptx_has(instruction, "async"))
        return false;
    const char *function = ldc_ptx_has(instruction, "cas")                     ? "atomic_cmpxchg"
                           : ldc_ptx_has(instruction, "exch")                  ? "atomic_xchg"
                           : ldc_ptx_has(instruction, "add") || !ptx->is_whole ? "atomic_add"
                                                                               : "atomic_other";
    g_autofree char *name =
        g_strdup_printf("_Z%zu%sP%c", strlen(function), function, "sil"[type.bits / 32]);
    LLVMValueRef arguments[LDC_PTX_OPERANDS] = {find_start(ptx, instruction, address)};
    unsigned count = 1;
    for (unsigned i = has_result + 1U; i < instruction->count; i++)
        arguments[count++] = ldc_ptx_get(ptx, instruction->operands[i], type);
    LLVMValueRef old = ldc_ptx_locate(
        ptx, ldc_ptx_call(ptx, name, ldc_ptx_value_type(ptx, type), arguments, count));
    if (has_result)
        ldc_ptx_set(ptx, instruction->operands[0], old, false);
    return true;
}

// A copy to shared memory. Its fourth operand may cut the read short.
static bool copy_asynchronously(LdcPtx *ptx, const LdcPtxInstruction *instruction)
{
    const LdcPtxType count = {'u', 32};
    if (!(ldc_ptx_has(instruction, "ca") || ldc_ptx_has(instruction, "cg")) ||
        !is_address(instruction->operands[1]))
        return false;
    LLVMValueRef size = ldc_ptx_get(ptx, instruction->operands[2], count);
    uint64_t bytes = LLVMIsAConstantInt(size) ? LLVMConstIntGetZExtValue(size) : 0;
    if (bytes == 0 || bytes > LARGEST_COPY ||
        (instruction->count > 3 && ldc_ptx_get(ptx, instruction->operands[3], count) != size))
        return false;
    LLVMValueRef pointer = read_pointer(ptx, instruction->operands[1]);
    LLVMValueRef value =
        LLVMBuildLoad2(ptx->builder, ldc_ptx_integer(ptx, 8 * (unsigned)bytes), pointer, "");
    LLVMBuildStore(ptx->builder, ldc_ptx_locate(ptx, value), ptx->elsewhere);
    return true;
}

bool ldc_ptx_translate_memory(LdcPtx *ptx, const LdcPtxInstruction *instruction)
{
    const char *name = instruction->parts[0];
    bool stores = g_str_equal(name, "st"), has_result = g_str_equal(name, "atom");
    if ((stores || g_str_equal(name, "ld") || g_str_equal(name, "ldu")) &&
        load_or_store(ptx, instruction, stores))
        return true;
    if ((has_result || g_str_equal(name, "red")) && atomic(ptx, instruction, has_result))
        return true;
    if (ptx->is_whole) {
        if (ldc_ptx_has_unknown_effect(instruction))
            ldc_ptx_stop(ptx);
        return false;
    }
    if (g_str_equal(name, "cp") && copy_asynchronously(ptx, instruction))
        return true;
    if (is_elsewhere(instruction))
        return false;
    // Of a copy from global to shared memory, only the second address counts.
    bool skips = g_str_equal(name, "cp") && ldc_ptx_has(instruction, "shared*") &&
                 !ldc_ptx_has(instruction, "bulk");
    for (char **at = instruction->all.begin; at + 1 < instruction->all.end; at++) {
        if (**at != '[')
            continue;
        if (!skips)
            ldc_ptx_lose(ptx,
                         ldc_ptx_get(ptx, (LdcPtxTokens){at + 1, at + 2}, (LdcPtxType){'u', 64}));
        skips = false;
    }
    return false;
}
