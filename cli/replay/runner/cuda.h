// The parts of the CUDA runner. They release nothing: the process serves one capture.
#pragma once

#include <cuda.h>

#include "analyzer/kernels/json.h"
#include "cli/common/files.h"
#include "cli/replay/runner/runner.h"

// clang-format off
#define RUNNER_FUNCTIONS(F) \
    F(cuCtxSetCurrent) F(cuCtxSynchronize) F(cuDeviceGet) F(cuDeviceGetCount) F(cuDeviceGetName) \
    F(cuDevicePrimaryCtxRelease) F(cuDevicePrimaryCtxRetain) F(cuEventCreate) F(cuEventRecord) \
    F(cuFuncGetAttribute) F(cuFuncGetName) F(cuFuncGetParamInfo) F(cuFuncSetAttribute) \
    F(cuGetErrorName) F(cuInit) F(cuLaunchKernel) F(cuMemAlloc) F(cuMemcpyDtoH) F(cuMemcpyHtoD) \
    F(cuMemsetD8) F(cuModuleEnumerateFunctions) F(cuModuleGetFunction) \
    F(cuModuleGetFunctionCount) F(cuModuleLoadDataEx)
// clang-format on

#define FUNCTION_POINTER(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
extern struct LdcCudaDriver {
    RUNNER_FUNCTIONS(FUNCTION_POINTER)
    __typeof__(cuEventElapsedTime) *elapsed_time;
} ldc_cuda;

struct LdcRunner {
    const LdcReplayCapture *capture;
    json_object *result;
    CUfunction function;
    unsigned grid[3], block[3], shared;
    CUdeviceptr *pointers; // one for each argument; 0 where it is no memory
    void **parameters;
    CUevent start, end;
};

// Unless `status` is a success, fails with "cannot WHAT: CUDA_ERROR_…".
bool ldc_cuda_check(CUresult status, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);

// Loads the driver, and makes a device current. `requested` is the value of --device, or NULL.
bool ldc_cuda_open_device(LdcRunner *runner, const char *requested, GError **error);

// Finds the kernel in the job's module, and checks its parameters against the arguments.
bool ldc_cuda_load_kernel(LdcRunner *runner, GError **error);
