// Gives a loop that ends on an equality, as nvcc's unrolled ones do, a count of its iterations. An
// interval learns nothing from `i != n`, but is bounded by `iteration < count`.
#include "analyzer/kernels/frontends/compile/ptx/translator.h"

enum { MOST_BLOCKS = 1000, MOST_DEPTH = 8, LONGEST_CHAIN = 64 };

typedef struct {
    LLVMBuilderRef builder;
    LLVMBasicBlockRef header, latch;
    GHashTable *blocks;
} Loop;

// False unless all ways to the latch lead through the header.
static bool find_blocks(Loop *loop, LLVMBasicBlockRef block)
{
    if (!g_hash_table_add(loop->blocks, block) || block == loop->header)
        return true;
    LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(block));
    if (!use || g_hash_table_size(loop->blocks) > MOST_BLOCKS)
        return false;
    for (; use; use = LLVMGetNextUse(use))
        if (!find_blocks(loop, LLVMGetInstructionParent(LLVMGetUser(use))))
            return false;
    return true;
}

static bool is_counter(const Loop *loop, LLVMValueRef phi, unsigned *entry, uint64_t *step)
{
    if (LLVMGetInstructionParent(phi) != loop->header || LLVMCountIncoming(phi) != 2)
        return false;
    *entry = LLVMGetIncomingBlock(phi, 0) == loop->latch;
    LLVMValueRef next = LLVMGetIncomingValue(phi, !*entry);
    if (ldc_ir_opcode(next) != LLVMAdd || LLVMGetOperand(next, 0) != phi ||
        !LLVMIsAConstantInt(LLVMGetOperand(next, 1)))
        return false;
    *step = (uint64_t)LLVMConstIntGetSExtValue(LLVMGetOperand(next, 1));
    return true;
}

// Returns the value in the first iteration, or NULL unless it grows by a fixed step.
static LLVMValueRef first_value(const Loop *loop, LLVMValueRef value, uint64_t *step, int depth)
{
    *step = 0;
    if (!LLVMIsAInstruction(value) ||
        !g_hash_table_contains(loop->blocks, LLVMGetInstructionParent(value)))
        return value;
    unsigned entry;
    if (LLVMIsAPHINode(value))
        return is_counter(loop, value, &entry, step) ? LLVMGetIncomingValue(value, entry) : NULL;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    if ((opcode != LLVMAdd && opcode != LLVMSub) || depth > MOST_DEPTH)
        return NULL;
    uint64_t other;
    LLVMValueRef left = first_value(loop, LLVMGetOperand(value, 0), step, depth + 1);
    LLVMValueRef right = first_value(loop, LLVMGetOperand(value, 1), &other, depth + 1);
    *step += opcode == LLVMAdd ? other : -other;
    return left && right ? LLVMBuildBinOp(loop->builder, opcode, left, right, "") : NULL;
}

// How often the loop repeats before the two sides of its test are equal. If one steps over the
// other, the loop never ends.
static LLVMValueRef count_repeats(const Loop *loop, LLVMValueRef test, LLVMTypeRef word)
{
    LLVMBuilderRef builder = loop->builder;
    uint64_t left_step, right_step;
    LLVMValueRef left = first_value(loop, LLVMGetOperand(test, 0), &left_step, 0);
    LLVMValueRef right = first_value(loop, LLVMGetOperand(test, 1), &right_step, 0);
    bool rises = (int64_t)(left_step - right_step) > 0;
    uint64_t step = rises ? left_step - right_step : right_step - left_step;
    if (!left || !right || step == 0 || (step & (step - 1)) != 0 ||
        step >> (ldc_ir_node_width(LLVMTypeOf(left)) - 1))
        return NULL;
    LLVMValueRef distance = LLVMBuildSub(builder, rises ? right : left, rises ? left : right, "");
    distance = LLVMBuildIntCast2(builder, distance, word, false, "");
    LLVMValueRef size = LLVMConstInt(word, step, false);
    LLVMValueRef meets = LLVMBuildIsNull(builder, LLVMBuildURem(builder, distance, size, ""), "");
    return LLVMBuildSelect(builder, meets, LLVMBuildUDiv(builder, distance, size, ""),
                           LLVMConstAllOnes(word), "");
}

static void count_loop(LdcPtx *ptx, LLVMValueRef branch, LLVMValueRef test)
{
    bool repeats_if_true = LLVMGetICmpPredicate(test) == LLVMIntNE;
    g_autoptr(GHashTable) blocks = g_hash_table_new(NULL, NULL);
    Loop loop = {ptx->builder, LLVMGetSuccessor(branch, !repeats_if_true),
                 LLVMGetInstructionParent(branch), blocks};
    LLVMValueRef first = LLVMGetFirstInstruction(loop.header);
    if (!LLVMIsAPHINode(first) || LLVMCountIncoming(first) != 2 ||
        !find_blocks(&loop, loop.latch) ||
        g_hash_table_contains(blocks, LLVMGetSuccessor(branch, repeats_if_true)))
        return;
    LLVMBasicBlockRef before =
        LLVMGetIncomingBlock(first, LLVMGetIncomingBlock(first, 0) == loop.latch);
    LLVMTypeRef word = ldc_ptx_integer(ptx, 64);
    LLVMPositionBuilderBefore(ptx->builder, LLVMGetBasicBlockTerminator(before));
    LLVMValueRef repeats = count_repeats(&loop, test, word);
    if (!repeats)
        return;
    LLVMPositionBuilderBefore(ptx->builder, first);
    LLVMValueRef iteration = LLVMBuildPhi(ptx->builder, word, "");
    LLVMPositionBuilderBefore(ptx->builder, branch);
    LLVMValueRef next = LLVMBuildAdd(ptx->builder, iteration, LLVMConstInt(word, 1, false), "");
    LLVMAddIncoming(iteration, (LLVMValueRef[]){LLVMConstNull(word), next},
                    (LLVMBasicBlockRef[]){before, loop.latch}, 2);
    LLVMSetCondition(branch, LLVMBuildICmp(ptx->builder, repeats_if_true ? LLVMIntULT : LLVMIntUGE,
                                           iteration, repeats, ""));
}

// Returns what a chain of sums adds to `phi`, or NULL.
static LLVMValueRef sum_steps(LLVMBuilderRef builder, LLVMValueRef value, LLVMValueRef phi,
                              int depth)
{
    if (value == phi)
        return LLVMConstNull(LLVMTypeOf(phi));
    if (ldc_ir_opcode(value) != LLVMAdd || depth > LONGEST_CHAIN)
        return NULL;
    unsigned side = LLVMGetOperand(value, 1) == phi;
    LLVMValueRef sum = sum_steps(builder, LLVMGetOperand(value, side), phi, depth + 1);
    return sum ? LLVMBuildAdd(builder, sum, LLVMGetOperand(value, !side), "") : NULL;
}

// An unrolled loop adds to its counter several times in each iteration. The evaluator recognizes
// only a single addition, so they are merged.
static void merge_steps(LLVMBuilderRef builder, LLVMValueRef phi)
{
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMValueRef next = LLVMGetIncomingValue(phi, i);
        if (ldc_ir_opcode(next) != LLVMAdd)
            continue;
        LLVMPositionBuilderBefore(builder, next);
        LLVMValueRef step = sum_steps(builder, next, phi, 0);
        if (step) {
            LLVMSetOperand(next, 0, phi);
            LLVMSetOperand(next, 1, step);
        }
    }
}

void ldc_ptx_count_loops(LdcPtx *ptx)
{
    g_autoptr(GPtrArray) instructions = ldc_ptx_list_instructions(ptx);
    for (unsigned i = 0; i < instructions->len; i++)
        if (LLVMIsAPHINode(instructions->pdata[i]))
            merge_steps(ptx->builder, instructions->pdata[i]);
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(ptx->kernel); block;
         block = LLVMGetNextBasicBlock(block)) {
        LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
        LLVMValueRef test =
            ldc_ir_is_branch(end) && LLVMGetNumSuccessors(end) == 2 ? LLVMGetCondition(end) : NULL;
        if (LLVMIsAICmpInst(test) &&
            (LLVMGetICmpPredicate(test) == LLVMIntNE || LLVMGetICmpPredicate(test) == LLVMIntEQ))
            count_loop(ptx, end, test);
    }
}
