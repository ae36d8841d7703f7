// The CUDA driver's and CUPTI's functions that the shim calls itself.
#pragma once

#include <cuda.h>
#include <cupti.h>
#include <stdbool.h>

#define DRIVER_FILE "libcuda.so.1"

// clang-format off
#define DRIVER_FUNCTIONS(F) \
    F(cuCtxGetCurrent) F(cuCtxGetDevice) F(cuDeviceGetAttribute) F(cuDeviceGetName) \
    F(cuDevicePrimaryCtxGetState) F(cuDriverGetVersion) F(cuFuncGetModule) F(cuFuncGetName) \
    F(cuFuncGetParamInfo) F(cuGraphChildGraphNodeGetGraph) F(cuGraphEventRecordNodeGetEvent) \
    F(cuGraphEventWaitNodeGetEvent) F(cuGraphGetEdges_v2) F(cuGraphGetNodes) \
    F(cuGraphKernelNodeGetAttribute) F(cuGraphKernelNodeGetParams) \
    F(cuGraphMemAllocNodeGetParams) F(cuGraphMemcpyNodeGetParams) F(cuGraphMemFreeNodeGetParams) \
    F(cuGraphMemsetNodeGetParams) F(cuGraphNodeGetType) F(cuKernelGetName) \
    F(cuKernelGetParamInfo) F(cuLibraryGetKernelCount) \
    F(cuLaunchKernel) F(cuMemAlloc) F(cuMemcpyDtoHAsync) \
    F(cuMemGetAddressRange) F(cuMemHostGetDevicePointer) F(cuMemHostRegister) F(cuMemsetD8Async) \
    F(cuModuleGetFunction) F(cuModuleLoadData) F(cuPointerGetAttribute) \
    F(cuStreamGetCaptureInfo_v3) F(cuStreamIsCapturing) F(cuStreamSynchronize)
#define CUPTI_FUNCTIONS(F) \
    F(cuptiActivityDisable) F(cuptiActivityEnable) F(cuptiActivityFlushAll) \
    F(cuptiActivityGetNextRecord) F(cuptiActivityRegisterCallbacks) \
    F(cuptiActivityRegisterTimestampCallback) F(cuptiEnableDomain) F(cuptiSubscribe) \
    F(cuptiUnsubscribe)
// clang-format on

#define FUNCTION_POINTER(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
extern struct cuda_driver {
    DRIVER_FUNCTIONS(FUNCTION_POINTER)
    CUPTI_FUNCTIONS(FUNCTION_POINTER)
} cuda;

// A dlsym() that wraps nothing.
typedef void *driver_lookup(void *library, const char *name);

// Both return NULL, or what is missing. The second comes after the first.
const char *driver_load(driver_lookup *find);
const char *driver_load_cupti(driver_lookup *find);

// The handle of a CUPTI that is loaded already, or NULL.
void *driver_find_cupti(void);
