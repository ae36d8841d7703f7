// What a kernel keeps between questions about its launches: programs, their machines, and earlier
// answers.
#pragma once

#include "analyzer/kernels/checks/memo.h"
#include "analyzer/kernels/evaluate/machine.h"

typedef enum {
    LDC_FIND_ACCESS,
    LDC_FIND_FIRST_READ,
    LDC_FIND_STORES,
    LDC_VISIT,
    LDC_PROBE,
    LDC_QUESTION_KINDS
} LdcQuestionKind;

// A search's key ends with its kind and direction, and the extent's two ends.
enum { LDC_QUESTION_WORDS = 3 };

typedef struct {
    LdcSearch outcome;
    LdcWitness witness;
} LdcAnswer;

// The state of the searches through one parameter, or of the footprints of all parameters.
typedef struct {
    LdcProgram *program; // NULL where there can be none, and then so is the rest
    LdcMachine *machine;
    uint64_t *key; // begins with the launch's words
    LdcMemo memo;
    // Steps that searches without a certain witness took, less what was refunded.
    int64_t spent[LDC_QUESTION_KINDS];
} LdcQuestionState;

// Builds the state at its first use. `parameter` may be LDC_ALL_PARAMETERS.
LdcQuestionState *ldc_kernel_code_question_state(LdcKernelCode *kernel, size_t parameter,
                                                 LdcRowSelection rows);

// Footprints that are true of every launch.
const LdcFootprint *ldc_kernel_code_widest_footprints(LdcKernelCode *kernel);
