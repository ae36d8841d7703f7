// Translates the body of a PTX function: its scopes, declarations, lines and branches.
#include "analyzer/kernels/frontends/compile/ptx/translator.h"
#include "analyzer/kernels/limits.h"

void ldc_ptx_enter(LdcPtx *ptx, LdcPtxScope *scope, LdcPtxScope *outer)
{
    *scope = (LdcPtxScope){outer,
                           g_hash_table_new(g_str_hash, g_str_equal),
                           g_hash_table_new(g_str_hash, g_str_equal),
                           g_hash_table_new(g_str_hash, g_str_equal),
                           g_hash_table_new(g_str_hash, g_str_equal),
                           g_hash_table_new(g_str_hash, g_str_equal)};
    ptx->scope = scope;
}

void ldc_ptx_leave(LdcPtx *ptx)
{
    LdcPtxScope *scope = ptx->scope;
    g_hash_table_unref(scope->registers);
    g_hash_table_unref(scope->families);
    g_hash_table_unref(scope->parameters);
    g_hash_table_unref(scope->labels);
    g_hash_table_unref(scope->tables);
    ptx->scope = scope->outer;
}

LLVMBasicBlockRef ldc_ptx_new_block(LdcPtx *ptx)
{
    return LLVMAppendBasicBlockInContext(ptx->context, ptx->kernel, "");
}

static void continue_in(LdcPtx *ptx, LLVMBasicBlockRef block)
{
    LLVMBuildBr(ptx->builder, block);
    LLVMPositionBuilderAtEnd(ptx->builder, block);
}

static void *find_label(LdcPtx *ptx, LdcPtxTokens name, bool of_table)
{
    for (LdcPtxScope *scope = ptx->scope; scope && name.begin < name.end; scope = scope->outer) {
        void *found = g_hash_table_lookup(of_table ? scope->tables : scope->labels, *name.begin);
        if (found)
            return found;
    }
    ptx->failure = "its PTX branches to a label that is missing";
    return of_table ? NULL : ptx->return_block;
}

static void branch_by_table(LdcPtx *ptx, const LdcPtxInstruction *instruction)
{
    LLVMValueRef index = ldc_ptx_get(ptx, instruction->operands[0], (LdcPtxType){'u', 32});
    LLVMValueRef choice = LLVMBuildSwitch(ptx->builder, index, ptx->return_block, 0);
    unsigned count = 0;
    for (char **at = find_label(ptx, instruction->operands[1], true);
         at && *at && **at != ';' && ptx->room-- > 0; at++)
        if (**at != ',')
            LLVMAddCase(choice, LLVMConstInt(LLVMTypeOf(index), count++, false),
                        find_label(ptx, (LdcPtxTokens){at, at + 1}, false));
    if (count > 0)
        LLVMSetSuccessor(choice, 0, LLVMGetSuccessor(choice, count));
}

static bool translate_control(LdcPtx *ptx, const LdcPtxInstruction *instruction)
{
    const char *name = instruction->parts[0];
    if (g_str_equal(name, "bra"))
        LLVMBuildBr(ptx->builder, find_label(ptx, instruction->operands[0], false));
    else if (g_str_equal(name, "brx"))
        branch_by_table(ptx, instruction);
    else if (g_str_equal(name, "ret"))
        LLVMBuildBr(ptx->builder, ptx->return_block);
    else if (g_str_equal(name, "exit") || g_str_equal(name, "trap"))
        LLVMBuildRetVoid(ptx->builder);
    else
        return false;
    LLVMPositionBuilderAtEnd(ptx->builder, ldc_ptx_new_block(ptx));
    return true;
}

static bool has_no_effect(const LdcPtxInstruction *instruction)
{
    static const char *const names[] = {"bar",       "barrier",  "membar",    "fence",
                                        "nanosleep", "prefetch", "prefetchu", NULL};
    return g_strv_contains(names, instruction->parts[0]) && !ldc_ptx_has(instruction, "red");
}

static void note_fence(LdcPtx *ptx, const LdcPtxInstruction *instruction)
{
    if (!g_str_equal(instruction->parts[0], "membar") &&
        !g_str_equal(instruction->parts[0], "fence") && !ldc_ptx_has(instruction, "release") &&
        !ldc_ptx_has(instruction, "acq_rel"))
        return;
    ptx->fences_device |= ldc_ptx_has(instruction, "gl") || ldc_ptx_has(instruction, "gpu");
    ptx->fences_system |= ldc_ptx_has(instruction, "sys");
}

// A thread that has not waited for the kernel before may wait for one that has.
static bool ends_opening(LdcPtx *ptx, const LdcPtxInstruction *instruction)
{
    const char *name = instruction->parts[0];
    bool waits = g_str_equal(name, "griddepcontrol") && ldc_ptx_has(instruction, "wait");
    ptx->has_waited |= waits;
    return waits || ldc_ptx_has(instruction, "try_wait") || ldc_ptx_has(instruction, "test_wait") ||
           (g_str_has_prefix(name, "bar") && (ptx->has_waited || instruction->count > 1));
}

static void translate_instruction(LdcPtx *ptx, LdcPtxTokens tokens)
{
    LLVMValueRef guard = NULL;
    bool inverted = false;
    if (**tokens.begin == '@' && tokens.end - tokens.begin > 2) {
        inverted = *tokens.begin[1] == '!';
        tokens.begin += 2 + inverted;
        guard =
            ldc_ptx_get(ptx, (LdcPtxTokens){tokens.begin - 1, tokens.begin}, (LdcPtxType){'p', 1});
    }
    if (tokens.begin >= tokens.end || !g_ascii_isalpha(**tokens.begin)) {
        // cuDNN makes such PTX.
        ptx->failure = tokens.begin < tokens.end && **tokens.begin == '_'
                           ? "its PTX has an instruction that NVIDIA does not document"
                           : "its PTX is malformed";
        return;
    }
    g_auto(GStrv) parts = g_strsplit(*tokens.begin, ".", 16);
    LdcPtxInstruction instruction = {.parts = parts, .all = {tokens.begin + 1, tokens.end}};
    instruction.count = ldc_ptx_split(instruction.all, instruction.operands, LDC_PTX_OPERANDS);
    instruction.count = MIN(instruction.count, LDC_PTX_OPERANDS);
    for (char **part = parts + 1; *part && !instruction.types[1].kind; part++)
        instruction.types[instruction.types[0].kind != 0] = ldc_ptx_type(*part);
    note_fence(ptx, &instruction);
    ptx->triggers |= ldc_ptx_has(&instruction, "launch_dependents");
    ptx->traps |=
        g_str_equal(parts[0], "trap") || g_str_equal(parts[0], "brkpt") ||
        (g_str_equal(parts[0], "call") && ldc_ptx_is(instruction.all.begin, "__assertfail"));

    LLVMBasicBlockRef after = guard ? ldc_ptx_new_block(ptx) : NULL;
    if (guard) {
        bool branches = g_str_equal(parts[0], "bra");
        LLVMBasicBlockRef taken =
            branches ? find_label(ptx, instruction.operands[0], false) : ldc_ptx_new_block(ptx);
        LLVMBuildCondBr(ptx->builder, guard, inverted ? after : taken, inverted ? taken : after);
        LLVMPositionBuilderAtEnd(ptx->builder, branches ? after : taken);
        if (branches)
            return;
    }
    if (ptx->is_whole)
        ldc_ptx_translate_meeting(ptx, &instruction);
    if (ptx->ends_at_wait && ends_opening(ptx, &instruction)) {
        LLVMBuildRetVoid(ptx->builder);
        LLVMPositionBuilderAtEnd(ptx->builder, ldc_ptx_new_block(ptx));
    }
    if (g_str_equal(parts[0], "call"))
        ldc_ptx_translate_call(ptx, &instruction);
    else if (!has_no_effect(&instruction) && !translate_control(ptx, &instruction) &&
             !ldc_ptx_translate_arithmetic(ptx, &instruction) &&
             !ldc_ptx_translate_memory(ptx, &instruction))
        ldc_ptx_set_unknown(ptx, &instruction, false);
    if (guard)
        continue_in(ptx, after);
}

static void declare(LdcPtx *ptx, LdcPtxTokens tokens)
{
    LdcPtxVariable variable = ldc_ptx_read_variable(tokens);
    if (ptx->is_whole)
        ldc_ptx_declare_variable(ptx, tokens);
    if (ldc_ptx_is(tokens.begin, ".param"))
        g_hash_table_insert(
            ptx->scope->parameters, (char *)variable.name,
            ldc_ptx_allocate(ptx, LLVMArrayType2(ldc_ptx_integer(ptx, 8), variable.size)));
    if (g_str_has_prefix(*tokens.begin, ".reg."))
        variable.type = ldc_ptx_type(*tokens.begin + strlen(".reg."));
    else if (!ldc_ptx_is(tokens.begin, ".reg"))
        return;
    LLVMTypeRef type = ldc_ptx_value_type(ptx, variable.type);
    for (char **at = tokens.begin; variable.type.kind && at < tokens.end; at++) {
        if (g_str_has_prefix(*at, ".v"))
            return;
        if (ldc_ptx_is(at + 1, "<"))
            g_hash_table_insert(ptx->scope->families, *at, type);
        else if (g_ascii_isalpha(**at) || strchr("%_$", **at))
            g_hash_table_insert(ptx->scope->registers, *at, ldc_ptx_allocate(ptx, type));
    }
}

static char **read_position(const LdcPtx *ptx, char **at, uint64_t *place, char **key)
{
    uint64_t numbers[3] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers) && *at && g_ascii_isdigit(**at); i++)
        numbers[i] = g_ascii_strtoull(*at++, NULL, 10);
    *place = numbers[0] < ptx->file_count ? numbers[0] << 32 | (uint32_t)numbers[1] : 0;
    *key = g_strdup_printf("%" G_GUINT64_FORMAT ":%" G_GUINT64_FORMAT, *place, numbers[2]);
    return at;
}

// Code inlined from another file, such as atomicAdd, is shown at the line that calls it.
static char **read_place(LdcPtx *ptx, char **at)
{
    char *key;
    at = read_position(ptx, at, &ptx->place, &key);
    if (!ptx->own_file)
        ptx->own_file = ptx->place >> 32;
    if (ldc_ptx_is(at, ",")) {
        at = ldc_ptx_find(at, "inlined_at");
        g_autofree char *caller_key = NULL;
        uint64_t caller;
        at = read_position(ptx, at + (*at != NULL), &caller, &caller_key);
        const uint64_t *known = g_hash_table_lookup(ptx->places, caller_key);
        if (ptx->place >> 32 != ptx->own_file)
            ptx->place = known ? *known : caller;
    }
    g_hash_table_insert(ptx->places, key, g_memdup2(&ptx->place, sizeof ptx->place));
    return at;
}

static void declare_labels(LdcPtx *ptx, char **at)
{
    for (int depth = 0; *at && depth >= 0; at++, ptx->room--) {
        depth += (**at == '{') - (**at == '}');
        if (depth != 0 || !ldc_ptx_is(at + 1, ":"))
            continue;
        if (ldc_ptx_is(at + 2, ".branchtargets"))
            g_hash_table_insert(ptx->scope->tables, *at, at + 3);
        if (!g_hash_table_insert(ptx->scope->labels, *at, ldc_ptx_new_block(ptx)))
            ptx->failure = "its PTX has a label twice";
    }
}

// Starts after an opening brace, and returns the token after the closing one.
static char **translate_scope(LdcPtx *ptx, char **at, unsigned depth)
{
    LdcPtxScope scope;
    ldc_ptx_enter(ptx, &scope, ptx->scope);
    declare_labels(ptx, at);
    if (ptx->room < 0 || depth > LDC_LIMIT_PTX_DEPTH)
        ptx->failure = "it is too large to analyze; split it";
    while (!ptx->failure && *at && **at != '}') {
        if (**at == '{') {
            at = translate_scope(ptx, at + 1, depth + 1);
        } else if (ldc_ptx_is(at, ".loc")) {
            at = read_place(ptx, at + 1);
        } else if (ldc_ptx_is(at + 1, ":")) {
            LLVMBasicBlockRef block = g_hash_table_lookup(scope.labels, *at);
            if (block)
                continue_in(ptx, block);
            at += 2;
        } else {
            LdcPtxTokens statement = {at, ldc_ptx_find(at, ";")};
            if (statement.begin < statement.end)
                (**at == '.' ? declare : translate_instruction)(ptx, statement);
            at = statement.end + (*statement.end != NULL);
        }
    }
    if (!*at && !ptx->failure)
        ptx->failure = "its PTX is malformed";
    ldc_ptx_leave(ptx);
    return at + (*at != NULL);
}

void ldc_ptx_translate_body(LdcPtx *ptx, char **function)
{
    LLVMBasicBlockRef outer = ptx->return_block;
    uint64_t place = ptx->place;
    ptx->return_block = ldc_ptx_new_block(ptx);
    g_ptr_array_add(ptx->calls, function);
    char **body = ldc_ptx_find(function, "{");
    translate_scope(ptx, body + (*body != NULL), 0);
    g_ptr_array_remove_index(ptx->calls, ptx->calls->len - 1);
    continue_in(ptx, ptx->return_block);
    ptx->return_block = outer;
    ptx->place = place;
}
