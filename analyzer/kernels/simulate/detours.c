// Sums up the code between a branch and its immediate post-dominator.
#include "analyzer/kernels/simulate/plan.h"

static void free_detour(void *data)
{
    LdcDetour *detour = data;
    g_array_unref(detour->registers);
    g_array_unref(detour->written);
    g_free(detour);
}

static int find_blocks(LdcSimulationPlan *plan)
{
    const LdcBody *body = plan->body;
    g_autofree bool *begins = g_new0(bool, (size_t)body->instruction_count + 1);
    begins[0] = true;
    for (int32_t i = 0; i < body->instruction_count; i++) {
        uint32_t targets[2];
        for (unsigned j = ldc_body_targets(&body->instructions[i], targets); j-- > 0;)
            begins[targets[j]] = true;
        begins[i + 1] |= ldc_body_ends_block(&body->instructions[i]);
    }
    int count = 0;
    for (int32_t i = 0; i < body->instruction_count; i++) {
        if (begins[i])
            plan->block_starts[count++] = i;
        plan->block_of[i] = count - 1;
    }
    plan->block_starts[count] = body->instruction_count;
    return count;
}

static void find_uses(LdcSimulationPlan *plan)
{
    const LdcBody *body = plan->body;
    memcpy(plan->used_in, plan->block_of, (size_t)body->instruction_count * sizeof *plan->used_in);
    for (int32_t i = 0; i < body->instruction_count; i++)
        for (size_t j = 0; j < G_N_ELEMENTS(body->instructions[i].operands); j++) {
            int32_t operand = body->instructions[i].operands[j];
            if (operand >= 0 && plan->used_in[operand] != plan->block_of[i])
                plan->used_in[operand] = -1;
        }
}

void ldc_detours_init(LdcSimulationPlan *plan)
{
    const LdcBody *body = plan->body;
    plan->block_of = ldc_indices_new(body->instruction_count);
    plan->block_starts = ldc_indices_new(body->instruction_count + 1);
    plan->used_in = ldc_indices_new(body->instruction_count);
    plan->detours = g_hash_table_new_full(NULL, NULL, NULL, free_detour);
    int count = find_blocks(plan);
    find_uses(plan);
    ldc_graph_init(&plan->flow, count + 1);
    ldc_graph_init(&plan->reversed, count + 1);
    for (int block = 0; block < count; block++) {
        const LdcBodyInstruction *last = &body->instructions[plan->block_starts[block + 1] - 1];
        uint32_t targets[2];
        unsigned target_count = ldc_body_targets(last, targets);
        for (unsigned i = 0; i < MAX(target_count, 1); i++) {
            int next = target_count                ? plan->block_of[targets[i]]
                       : ldc_body_ends_block(last) ? count
                                                   : block + 1;
            ldc_graph_add_edge(&plan->flow, block, next);
            ldc_graph_add_edge(&plan->reversed, next, block);
        }
    }
    ldc_graph_find_dominators(&plan->reversed, count);
}

void ldc_detours_clear(LdcSimulationPlan *plan)
{
    g_free(plan->block_of);
    g_free(plan->block_starts);
    g_free(plan->used_in);
    g_hash_table_unref(plan->detours);
    ldc_graph_clear(&plan->flow);
    ldc_graph_clear(&plan->reversed);
}

static bool is_access(const LdcBodyInstruction *instruction)
{
    return instruction->opcode == LDC_BODY_LOAD || ldc_body_writes(instruction);
}

static bool is_risky(const LdcSimulationPlan *plan, const LdcBodyInstruction *access)
{
    int32_t region = ldc_simulation_plan_region(plan, access->operands[0]);
    LdcMemorySpace space =
        region < 0 ? LDC_MEMORY_SPACE_GLOBAL : ldc_simulation_plan_space(plan, (size_t)region);
    if (space == LDC_MEMORY_SPACE_GLOBAL &&
        (region < 0 || (size_t)region < plan->kernel->parameter_count))
        return !(access->flags & LDC_BODY_ATOMIC) &&
               (ldc_body_writes(access) || (region >= 0 && plan->is_written[region]));
    return space == LDC_MEMORY_SPACE_LOCAL ||
           ((size_t)region >= plan->kernel->parameter_count && access->operands[0] >= 0);
}

static void add_instruction(const LdcSimulationPlan *plan, LdcDetour *detour, int32_t number,
                            GHashTable *written)
{
    const LdcBodyInstruction *instruction = &plan->body->instructions[number];
    LdcBodyOpcode opcode = instruction->opcode;
    int32_t set = opcode == LDC_BODY_SET ? instruction->operands[1] : number;
    if (opcode == LDC_BODY_SET || plan->used_in[set] < 0)
        g_array_append_val(detour->registers, set);
    // A pointer of no known region is told apart only by whether it is surely a global one.
    int32_t region = ldc_simulation_plan_region(plan, instruction->operands[0]);
    int32_t key = region >= 0 ? region : instruction->flags & LDC_BODY_GLOBAL ? -1 : -2;
    if (ldc_body_writes(instruction) && g_hash_table_add(written, GINT_TO_POINTER(key)))
        g_array_append_val(detour->written, number);
    detour->has_stop |= opcode == LDC_BODY_STOP;
    detour->has_sub_group_barrier |= opcode == LDC_BODY_SUB_GROUP_BARRIER;
    detour->has_barrier |= opcode == LDC_BODY_BARRIER || opcode >= LDC_BODY_ASYNC_COPY;
    detour->has_signal |=
        opcode == LDC_BODY_LOAD && instruction->flags & (LDC_BODY_ATOMIC | LDC_BODY_VOLATILE);
    detour->has_access |= is_access(instruction) || opcode == LDC_BODY_PIXEL;
    detour->has_risky_access |= is_access(instruction) && is_risky(plan, instruction);
}

static LdcDetour *find_detour(const LdcSimulationPlan *plan, int32_t branch, int64_t *steps)
{
    int start = plan->block_of[branch], exit = plan->flow.count - 1;
    int end = plan->reversed.rank[start] < 0 ? exit : plan->reversed.dominator[start];
    LdcDetour *detour = g_new(LdcDetour, 1);
    *detour = (LdcDetour){end == exit ? -1 : plan->block_starts[end],
                          g_array_new(false, false, sizeof(int32_t)),
                          .written = g_array_new(false, false, sizeof(int32_t))};
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) open = g_array_new(false, false, sizeof(int));
    g_array_append_val(open, start);
    for (guint next = 0; next < open->len; next++) {
        for (int edge = plan->flow.first_out[g_array_index(open, int, next)]; edge >= 0;
             edge = ldc_graph_edge(&plan->flow, edge)->next_out) {
            int block = ldc_graph_edge(&plan->flow, edge)->to;
            if (block == end || block == exit || !g_hash_table_add(seen, GINT_TO_POINTER(block)))
                continue;
            g_array_append_val(open, block);
            for (int32_t i = plan->block_starts[block]; i < plan->block_starts[block + 1];
                 i++, --*steps)
                add_instruction(plan, detour, i, written);
        }
    }
    detour->repeats = g_hash_table_contains(seen, GINT_TO_POINTER(start));
    return detour;
}

const LdcDetour *ldc_detour_of(LdcSimulationPlan *plan, int32_t branch, int64_t *steps)
{
    LdcDetour *detour = g_hash_table_lookup(plan->detours, GINT_TO_POINTER(branch));
    if (!detour) {
        detour = find_detour(plan, branch, steps);
        g_hash_table_insert(plan->detours, GINT_TO_POINTER(branch), detour);
    }
    return detour;
}
