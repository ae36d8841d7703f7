// Lowers a kernel block by block, and writes the result into the helper's reply.
#include "analyzer/kernels/frontends/compile/lowering/lowering.h"
#include "analyzer/kernels/graph.h"
#include "analyzer/kernels/limits.h"

typedef struct {
    GPtrArray *blocks;
    GHashTable *numbers; // by block
    GHashTable *slots;   // the first of a phi's, by the phi
    uint32_t *starts;    // each block's first instruction
} Flow;

static uint32_t number_of(const Flow *flow, LLVMBasicBlockRef block)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(flow->numbers, block));
}

static LdcValueId slot_of(const Flow *flow, LLVMValueRef phi, unsigned lane)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(flow->slots, phi)) + (LdcValueId)lane;
}

static unsigned followed_lanes(const LdcLowering *lowering, LLVMValueRef value)
{
    return ldc_lower_width(lowering, value) ? ldc_ir_lane_count(value) : 0;
}

// A function that is not known may write through any pointer that it is given.
static void lower_call(LdcLowering *lowering, LLVMValueRef call)
{
    LdcCallee callee = ldc_ir_callee(call);
    if (!*callee.name || g_str_equal(callee.name, LDC_IR_STOP) ||
        g_str_has_prefix(callee.name, LDC_IR_STOP ".")) {
        LDC_EMIT_0(lowering, LDC_BODY_STOP);
        return;
    }
    if (ldc_lower_memory_call(lowering, call, &callee) ||
        ldc_lower_group_call(lowering, call, &callee) ||
        g_regex_match_simple("^(llvm\\.(dbg|lifetime|assume|experimental)|printf$|prefetch$)",
                             callee.name, 0, 0))
        return;
    bool is_pure = *callee.signature || g_str_has_prefix(callee.name, "llvm.");
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        if (ldc_ir_is_reference(LLVMGetOperand(call, i))) {
            LDC_EMIT_1(lowering, LDC_BODY_CLOBBER, 0, 0, 0,
                       ldc_lower_operand(lowering, call, i, 0));
            is_pure = false;
        }
    }
    if (is_pure)
        ldc_lower_pure_call(lowering, call, &callee);
}

static void set_slots(LdcLowering *lowering, const Flow *flow, LLVMBasicBlockRef from,
                      LLVMBasicBlockRef to)
{
    for (LLVMValueRef phi = LLVMGetFirstInstruction(to); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi))
        for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
            for (unsigned lane = 0;
                 LLVMGetIncomingBlock(phi, i) == from && lane < followed_lanes(lowering, phi);
                 lane++)
                LDC_EMIT_2(lowering, LDC_BODY_SET, 0, 0, 0,
                           ldc_lower_lane(lowering, LLVMGetIncomingValue(phi, i), lane),
                           slot_of(flow, phi, lane));
}

// The targets are numbers of blocks, until all blocks are lowered.
static void lower_end(LdcLowering *lowering, const Flow *flow, LLVMValueRef end)
{
    if (!ldc_ir_is_branch(end)) {
        LDC_EMIT_0(lowering, LLVMIsAReturnInst(end) ? LDC_BODY_RETURN : LDC_BODY_STOP);
        return;
    }
    unsigned count = LLVMGetNumSuccessors(end);
    uint64_t targets = 0;
    for (unsigned i = 0; i < count; i++) {
        set_slots(lowering, flow, LLVMGetInstructionParent(end), LLVMGetSuccessor(end, i));
        targets |= (uint64_t)number_of(flow, LLVMGetSuccessor(end, i)) << 32 * i;
    }
    LDC_EMIT_1(lowering, count > 1 ? LDC_BODY_BRANCH : LDC_BODY_JUMP, 1, 0, targets,
               count > 1 ? ldc_lower_lane(lowering, LLVMGetCondition(end), 0)
                         : LDC_BODY_NO_OPERAND);
}

static void lower_instruction(LdcLowering *lowering, const Flow *flow, LLVMValueRef at)
{
    uint64_t place = lowering->language->place_of(lowering->language->sources, at);
    if ((uint32_t)place)
        lowering->place = place;
    if (LLVMIsATerminatorInst(at)) {
        lower_end(lowering, flow, at);
    } else if (LLVMIsALoadInst(at)) {
        ldc_lower_load(lowering, at);
    } else if (LLVMIsAStoreInst(at)) {
        ldc_lower_store(lowering, at);
    } else if (LLVMIsACallInst(at)) {
        lower_call(lowering, at);
    } else if (LLVMIsAAtomicRMWInst(at) || LLVMIsAAtomicCmpXchgInst(at)) {
        LDC_EMIT_0(lowering, LDC_BODY_STOP);
    } else if (!LLVMIsAAllocaInst(at)) {
        LdcValueId *lanes = ldc_lower_results(lowering, at);
        for (unsigned i = 0; i < followed_lanes(lowering, at); i++)
            lanes[i] = LLVMIsAPHINode(at)
                           ? LDC_EMIT_1(lowering, LDC_BODY_COPY, 0, 0, 0, slot_of(flow, at, i))
                           : ldc_lower_expression(lowering, at, i);
    }
}

static void list_blocks(LdcLowering *lowering, Flow *flow)
{
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(lowering->kernel); block;
         block = LLVMGetNextBasicBlock(block)) {
        g_hash_table_insert(flow->numbers, block, GUINT_TO_POINTER(flow->blocks->len));
        g_ptr_array_add(flow->blocks, block);
        for (LLVMValueRef phi = LLVMGetFirstInstruction(block); LLVMIsAPHINode(phi);
             phi = LLVMGetNextInstruction(phi)) {
            g_hash_table_insert(flow->slots, phi, GUINT_TO_POINTER(lowering->instructions->len));
            for (unsigned i = 0; i < followed_lanes(lowering, phi); i++)
                LDC_EMIT_0(lowering, LDC_BODY_SLOT);
        }
    }
}

// In reverse postorder, a value is lowered before its uses. False if there are too many.
static bool lower_blocks(LdcLowering *lowering)
{
    g_autoptr(GPtrArray) blocks = g_ptr_array_new();
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) slots = g_hash_table_new(NULL, NULL);
    g_autofree uint32_t *starts = g_new0(uint32_t, LLVMCountBasicBlocks(lowering->kernel));
    Flow flow = {blocks, numbers, slots, starts};
    list_blocks(lowering, &flow);
    g_auto(LdcGraph) graph;
    ldc_graph_init(&graph, (int)blocks->len);
    for (guint i = 0; i < blocks->len; i++) {
        LLVMValueRef end = LLVMGetBasicBlockTerminator(blocks->pdata[i]);
        for (unsigned j = 0; j < LLVMGetNumSuccessors(end); j++)
            ldc_graph_add_edge(&graph, (int)i, (int)number_of(&flow, LLVMGetSuccessor(end, j)));
    }
    ldc_graph_find_dominators(&graph, 0);
    for (int i = 0; i < graph.reached; i++) {
        starts[graph.order[i]] = lowering->instructions->len;
        lowering->last_write = (LdcValueId)lowering->instructions->len - 1;
        for (LLVMValueRef at = LLVMGetFirstInstruction(blocks->pdata[graph.order[i]]); at;
             at = LLVMGetNextInstruction(at)) {
            lower_instruction(lowering, &flow, at);
            if (lowering->instructions->len > 2 * LDC_LIMIT_BODY_INSTRUCTIONS)
                return false;
        }
    }
    for (guint i = 0; i < lowering->instructions->len; i++) {
        LdcBodyInstruction *instruction =
            &g_array_index(lowering->instructions, LdcBodyInstruction, i);
        uint32_t targets[2];
        unsigned count = ldc_body_targets(instruction, targets);
        if (count)
            instruction->immediate =
                starts[targets[0]] | (count > 1 ? (uint64_t)starts[targets[1]] << 32 : 0);
    }
    return true;
}

static guint hash_constant(const void *key)
{
    const LdcBodyConstant *constant = key;
    return g_int64_hash(&constant->bits) * 31 + (guint)constant->kind;
}

static gboolean are_equal_constants(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(LdcBodyConstant)) == 0;
}

static void set_array(json_object *body, const char *name, GArray *array)
{
    g_autofree char *text = g_base64_encode((const guchar *)array->data,
                                            (gsize)array->len * g_array_get_element_size(array));
    ldc_json_set_string(body, name, text);
}

void ldc_body_describe(const LdcLanguage *language, LLVMValueRef kernel, json_object *description,
                       size_t *room)
{
    if (LLVMCountBasicBlocks(kernel) > LDC_LIMIT_BLOCKS)
        return;
    g_autoptr(json_object) body = json_object_new_object();
    g_autoptr(GArray) instructions = g_array_new(false, false, sizeof(LdcBodyInstruction));
    g_autoptr(GArray) constants = g_array_new(false, false, sizeof(LdcBodyConstant));
    g_autoptr(GHashTable) constant_operands =
        g_hash_table_new_full(hash_constant, are_equal_constants, g_free, NULL);
    g_autoptr(GHashTable) lanes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) regions = g_hash_table_new(NULL, NULL);
    LdcLowering lowering = {
        language,     kernel,    LLVMGetModuleDataLayout(LLVMGetGlobalParent(kernel)),
        instructions, constants, constant_operands,
        lanes,        regions,   .variables = ldc_json_add_array(body, "variables")};
    ldc_lower_constant(&lowering, LDC_BODY_UNKNOWN, 0);
    for (unsigned i = 0; i < LLVMCountParams(kernel); i++)
        g_hash_table_insert(regions, LLVMGetParam(kernel, i), GUINT_TO_POINTER(i + 1));
    if (!lower_blocks(&lowering))
        return;
    ldc_lower_prune(instructions);
    size_t length;
    ldc_json_text(lowering.variables, &length);
    size_t cost = instructions->len + constants->len + length / sizeof(LdcBodyInstruction);
    if (cost > MIN(*room, LDC_LIMIT_BODY_INSTRUCTIONS))
        return;
    *room -= cost;
    set_array(body, "instructions", instructions);
    set_array(body, "constants", constants);
    ldc_json_set_size(body, "warp_size", language->warp_size);
    json_object_object_add(description, "body", g_steal_pointer(&body));
}
