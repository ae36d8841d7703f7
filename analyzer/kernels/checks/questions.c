// Builds what a kernel needs to answer questions, when the first one is asked.
#include "analyzer/kernels/checks/questions.h"

#include "analyzer/kernels/limits.h"

struct LdcQuestions {
    LdcQuestionState *
        *states; // one for each parameter, then one for all; that for each LdcRowSelection
    size_t state_count;
    LdcFootprint *widest;
    int room[LDC_ROW_SELECTIONS]; // for further programs, in registers and blocks
};

static LdcFootprint *find_widest_footprints(const LdcKernelCode *kernel)
{
    const LdcKernelSlice *slice = kernel->slice;
    LdcFootprint *footprints = g_new0(LdcFootprint, kernel->parameter_count + 1);
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        LdcParameterKind kind = kernel->parameters[i].kind;
        bool is_memory = kind == LDC_PARAMETER_GLOBAL || kind == LDC_PARAMETER_LOCAL ||
                         kind == LDC_PARAMETER_IMAGE;
        if (slice ? slice->lost[i] : is_memory)
            footprints[i] = (LdcFootprint){{LDC_EXTENT_ANY, LDC_EXTENT_ANY}, true};
    }
    for (int i = 0; slice && i < slice->access_count; i++)
        footprints[slice->accesses[i].parameter].extents[slice->accesses[i].direction] =
            LDC_EXTENT_ANY;
    return footprints;
}

static void questions_free(LdcQuestions *questions)
{
    for (size_t i = 0; i < questions->state_count; i++) {
        LdcQuestionState *state = questions->states[i];
        if (!state)
            continue;
        ldc_memo_clear(&state->memo);
        ldc_machine_free(state->machine);
        ldc_program_free(state->program);
        g_free(state->key);
        g_free(state);
    }
    g_free(questions->states);
    g_free(questions->widest);
    g_free(questions);
}

static LdcQuestions *questions_of(LdcKernelCode *kernel)
{
    if (G_UNLIKELY(!kernel->questions)) {
        size_t count = (kernel->parameter_count + 1) * LDC_ROW_SELECTIONS;
        kernel->free_questions = questions_free;
        kernel->questions = g_new(LdcQuestions, 1);
        *kernel->questions = (LdcQuestions){
            g_new0(LdcQuestionState *, count), count, find_widest_footprints(kernel), {0}};
        for (size_t i = 0; i < LDC_ROW_SELECTIONS; i++)
            kernel->questions->room[i] = LDC_LIMIT_INSTRUCTIONS;
    }
    return kernel->questions;
}

static LdcQuestionState *state_new(LdcKernelCode *kernel, size_t parameter, LdcRowSelection rows)
{
    LdcQuestionState *state = g_new0(LdcQuestionState, 1);
    int *room = &kernel->questions->room[rows];
    if (kernel->slice && *room > 0)
        state->program = ldc_program_new(kernel->slice, parameter, rows, *room);
    const LdcProgram *program = state->program;
    if (!program) {
        *room /= 2; // a failure took its time, too
        return state;
    }
    *room -= program->register_count + program->block_count + (int)program->moves->len;

    bool all = parameter == LDC_ALL_PARAMETERS;
    size_t words = ldc_program_word_count(program) + (all ? 0 : LDC_QUESTION_WORDS);
    state->machine = ldc_machine_new(program);
    state->key = g_new0(uint64_t, words);
    ldc_memo_init(&state->memo, words,
                  all ? kernel->parameter_count * sizeof(LdcFootprint) : sizeof(LdcAnswer));
    return state;
}

LdcQuestionState *ldc_kernel_code_question_state(LdcKernelCode *kernel, size_t parameter,
                                                 LdcRowSelection rows)
{
    LdcQuestionState **state =
        &questions_of(kernel)
             ->states[MIN(parameter, kernel->parameter_count) * LDC_ROW_SELECTIONS + rows];
    if (G_UNLIKELY(!*state))
        *state = state_new(kernel, parameter, rows);
    return *state;
}

const LdcFootprint *ldc_kernel_code_widest_footprints(LdcKernelCode *kernel)
{
    return questions_of(kernel)->widest;
}
