// What is OpenCL's own in a launch. See api.h for each function.
#pragma once

#include "analyzer/model/process.h"

LdcKernelCode *ldc_opencl_find_code(LdcKernel *kernel, LdcCompiler *compiler, const char **reason);
void ldc_opencl_before_launch(LdcCommand *command);
void ldc_opencl_take_signature(LdcProcess *process, const LdcRecord *record);
