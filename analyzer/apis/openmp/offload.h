// What is OpenMP's own in the model: variables, and regions whose code is not analyzed.
#pragma once

#include "analyzer/model/process.h"

void ldc_offload_take_variable(LdcProcess *process, const LdcRecord *record);

// See api.h for these.
void ldc_offload_describe_memory(LdcProcess *process, LdcMemory *memory, const LdcRecord *record);
void ldc_offload_refresh_memory(LdcProcess *process, LdcMemory *memory);
void ldc_offload_bind(const LdcCall *call, LdcKernel *kernel);
LdcKernelCode *ldc_offload_find_code(LdcKernel *kernel, LdcCompiler *compiler, const char **reason);
void ldc_offload_after_launch(const LdcCommand *command);
