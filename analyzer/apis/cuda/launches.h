// What is CUDA's own in a launch: its arguments come with it, and a pointer is a mere address.
#pragma once

#include "analyzer/model/process.h"

void ldc_cuda_take_signature(LdcProcess *process, const LdcRecord *record);

// See api.h for these.
void ldc_cuda_bind(const LdcCall *call, LdcKernel *kernel);
LdcKernelCode *ldc_cuda_find_code(LdcKernel *kernel, LdcCompiler *compiler, const char **reason);
void ldc_cuda_before_launch(LdcCommand *command);
void ldc_cuda_after_launch(const LdcCommand *command);

// The part of an analyzed kernel before griddepcontrol.wait.
LdcKernelCode *ldc_cuda_find_opening(const LdcKernel *kernel, LdcCompiler *compiler);

// From now on the process's launches may write host memory.
void ldc_cuda_note_pinned_memory(LdcProcess *process);

// Whether the argument may be meant for a live allocation beside the one that it points into, as a
// pointer just past an end or before a start is.
bool ldc_cuda_is_at_border(const LdcCommand *command, size_t index);
