// The command that takes the result of `diff` one step further.
#pragma once

#include "analyzer/views/diff/result.h"

// All zeros where there is nothing more to learn.
typedef struct {
    const char *purpose; // "to find the element, ..."
    char *command;       // for a shell
} LdcNextStep;

// `traces` are the folders of the two runs. The caller frees the command.
LdcNextStep ldc_diff_next_step(const LdcDiffResult *result, const char *const traces[2]);
