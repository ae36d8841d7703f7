// Drops what has no effect. A lane that is loaded and never used is then no access.
#include "analyzer/kernels/frontends/compile/lowering/lowering.h"

static bool has_effect(const LdcBodyInstruction *instruction)
{
    return ldc_body_ends_block(instruction) || instruction->opcode >= LDC_BODY_STORE ||
           (instruction->opcode == LDC_BODY_PIXEL && instruction->flags & LDC_BODY_WRITES);
}

static void mark(bool *is_live, GArray *open, LdcValueId operand)
{
    if (operand >= 0 && !is_live[operand]) {
        is_live[operand] = true;
        g_array_append_val(open, operand);
    }
}

static bool *find_live(const LdcBodyInstruction *all, LdcValueId count)
{
    bool *is_live = g_new0(bool, (size_t)count);
    // For a slot, the first instruction that sets it; for that, the next. 0 ends the list.
    g_autofree LdcValueId *setters = g_new0(LdcValueId, (size_t)count);
    g_autoptr(GArray) open = g_array_new(false, false, sizeof(LdcValueId));
    for (LdcValueId i = 0; i < count; i++) {
        if (all[i].opcode == LDC_BODY_SET) {
            setters[i] = setters[all[i].operands[1]];
            setters[all[i].operands[1]] = i;
        }
        if (has_effect(&all[i]))
            mark(is_live, open, i);
    }
    for (guint next = 0; next < open->len; next++) {
        LdcValueId at = g_array_index(open, LdcValueId, next);
        for (size_t i = 0; i < G_N_ELEMENTS(all[at].operands); i++)
            mark(is_live, open, all[at].operands[i]);
        if (setters[at])
            mark(is_live, open, setters[at]);
    }
    return is_live;
}

void ldc_lower_prune(GArray *instructions)
{
    LdcBodyInstruction *all = (LdcBodyInstruction *)instructions->data;
    LdcValueId count = (LdcValueId)instructions->len, kept = 0;
    g_autofree bool *is_live = find_live(all, count);
    // One that is dropped gets the number of the next that is kept.
    g_autofree LdcValueId *numbers = g_new0(LdcValueId, (size_t)count);
    for (LdcValueId i = 0; i < count; i++) {
        is_live[i] &= all[i].opcode != LDC_BODY_JUMP || all[i].immediate != (uint64_t)i + 1;
        numbers[i] = kept;
        kept += is_live[i];
    }
    for (LdcValueId i = 0; i < count; i++) {
        if (!is_live[i])
            continue;
        LdcBodyInstruction instruction = all[i];
        for (size_t j = 0; j < G_N_ELEMENTS(instruction.operands); j++)
            if (instruction.operands[j] >= 0)
                instruction.operands[j] = numbers[instruction.operands[j]];
        uint32_t targets[2];
        unsigned target_count = ldc_body_targets(&instruction, targets);
        if (target_count)
            instruction.immediate = (uint64_t)numbers[targets[0]] |
                                    (target_count > 1 ? (uint64_t)numbers[targets[1]] << 32 : 0);
        all[numbers[i]] = instruction;
    }
    g_array_set_size(instructions, (guint)kept);
}
