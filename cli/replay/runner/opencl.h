// The parts of the OpenCL runner. They release nothing: the process serves one capture.
#pragma once

#include "analyzer/kernels/json.h"
#include "cli/common/files.h"
#include "cli/replay/runner/runner.h"
#include "tracepoints/opencl.h"

// The memory of one argument.
typedef struct {
    cl_mem memory;
    char *pointer;    // in its place, for shared virtual memory
    size_t region[3]; // of an image
} LdcReplayedMemory;

struct LdcRunner {
    const LdcReplayCapture *capture;
    json_object *result;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_kernel kernel;
    LdcReplayedMemory *bindings; // one for each argument
};

// Unless `status` is a success, fails with "cannot WHAT: CL_…".
bool ldc_opencl_check(cl_int status, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);

// `requested` is the value of --device, or NULL.
bool ldc_opencl_choose_device(LdcRunner *runner, const char *requested, GError **error);

bool ldc_opencl_build(LdcRunner *runner, json_object *program, GError **error);

bool ldc_opencl_allocate(LdcRunner *runner, GError **error);
bool ldc_opencl_bind(LdcRunner *runner, GError **error);
bool ldc_opencl_fill(LdcRunner *runner, GError **error);
