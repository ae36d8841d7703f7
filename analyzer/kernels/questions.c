// Builds what a kernel needs to answer questions, when the first one is asked.
#include "analyzer/kernels/questions.h"

#include "analyzer/kernels/limits.h"

struct LdcQuestions {
    LdcSubject **subjects; // one for each parameter, then one for all; that for each LdcRows
    size_t subject_count;
    LdcFootprint *widest;
    int room[LDC_ROW_CHOICES]; // for further programs, in registers and blocks
};

static LdcFootprint *find_widest_footprints(const LdcKernelCode *kernel)
{
    const LdcSlice *slice = kernel->slice;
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

static LdcQuestions *questions_of(LdcKernelCode *kernel)
{
    if (G_UNLIKELY(!kernel->questions)) {
        size_t count = (kernel->parameter_count + 1) * LDC_ROW_CHOICES;
        kernel->questions = g_new(LdcQuestions, 1);
        *kernel->questions =
            (LdcQuestions){g_new0(LdcSubject *, count), count, find_widest_footprints(kernel), {0}};
        for (size_t i = 0; i < LDC_ROW_CHOICES; i++)
            kernel->questions->room[i] = LDC_LIMIT_INSTRUCTIONS;
    }
    return kernel->questions;
}

static LdcSubject *subject_new(LdcKernelCode *kernel, size_t parameter, LdcRows rows)
{
    LdcSubject *subject = g_new0(LdcSubject, 1);
    int *room = &kernel->questions->room[rows];
    if (kernel->slice && *room > 0)
        subject->program = ldc_program_new(kernel->slice, parameter, rows, *room);
    const LdcProgram *program = subject->program;
    if (!program) {
        *room /= 2; // a failure took its time, too
        return subject;
    }
    *room -= program->register_count + program->block_count + (int)program->moves->len;

    bool all = parameter == LDC_ALL_PARAMETERS;
    size_t words = ldc_program_word_count(program) + (all ? 0 : LDC_QUESTION_WORDS);
    subject->machine = ldc_machine_new(program);
    subject->key = g_new0(uint64_t, words);
    ldc_memo_init(&subject->memo, words,
                  all ? kernel->parameter_count * sizeof(LdcFootprint) : sizeof(LdcAnswer));
    return subject;
}

LdcSubject *ldc_kernel_code_subject(LdcKernelCode *kernel, size_t parameter, LdcRows rows)
{
    LdcSubject **subject =
        &questions_of(kernel)
             ->subjects[MIN(parameter, kernel->parameter_count) * LDC_ROW_CHOICES + rows];
    if (G_UNLIKELY(!*subject))
        *subject = subject_new(kernel, parameter, rows);
    return *subject;
}

const LdcFootprint *ldc_kernel_code_widest_footprints(LdcKernelCode *kernel)
{
    return questions_of(kernel)->widest;
}

void ldc_questions_free(LdcQuestions *questions)
{
    if (!questions)
        return;
    for (size_t i = 0; i < questions->subject_count; i++) {
        LdcSubject *subject = questions->subjects[i];
        if (!subject)
            continue;
        ldc_memo_clear(&subject->memo);
        ldc_machine_free(subject->machine);
        ldc_program_free(subject->program);
        g_free(subject->key);
        g_free(subject);
    }
    g_free(questions->subjects);
    g_free(questions->widest);
    g_free(questions);
}
