// What a kernel keeps between questions: programs, their machines, and earlier answers.
#pragma once

#include "analyzer/kernels/checks/memo.h"
#include "analyzer/kernels/evaluate/machine.h"

typedef enum {
    LDC_FIND_ACCESS,
    LDC_FIND_FIRST_READ,
    LDC_FIND_STORES,
    LDC_VISIT,
    LDC_QUESTION_KINDS
} LdcQuestionKind;

// A search's key ends with its kind and direction, and the extent's two ends.
enum { LDC_QUESTION_WORDS = 3 };

typedef struct {
    LdcSearch outcome;
    LdcWitness witness;
} LdcAnswer;

// One parameter for the searches, or all for the footprints.
typedef struct {
    LdcProgram *program; // NULL where there can be none, and then so is the rest
    LdcMachine *machine;
    uint64_t *key; // begins with the launch's words
    LdcMemo memo;
    int64_t spent[LDC_QUESTION_KINDS]; // steps that fruitless searches took, less what was forgiven
} LdcQuestionState;

// Builds the subject at first use. `parameter` may be LDC_ALL_PARAMETERS.
LdcQuestionState *ldc_kernel_code_question_state(LdcKernelCode *kernel, size_t parameter,
                                                 LdcRowSelection rows);

// Footprints that are true of every launch.
const LdcFootprint *ldc_kernel_code_widest_footprints(LdcKernelCode *kernel);
