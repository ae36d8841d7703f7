// A capture's arguments against the parameters of a kernel from --source.
#pragma once

#include "analyzer/kernels/kernels.h"
#include "cli/replay/opencl/program.h"

// Compiles the program for its parameters, and for the simulator.
LdcCode *ldc_signature_analyze(LdcCompiler *compiler, const LdcStagedProgram *program,
                               GError **error);

// Puts the manifest's `args` in the kernel's order, or says why they do not fit.
bool ldc_signature_fit(json_object *manifest, const LdcKernelCode *kernel, const char *folder,
                       GError **error);

// Makes `args` from the files of a folder that has gpuTrace's layout and no manifest.
bool ldc_signature_infer(json_object *manifest, const LdcKernelCode *kernel, const char *folder,
                         GError **error);
