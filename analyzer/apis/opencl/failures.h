// Works out why OpenCL refused a call. An explanation states only what the numbers prove.
#pragma once

#include "analyzer/model/text.h"
#include "analyzer/rules/findings.h"

#include <inttypes.h>

// For its constants only.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_ext.h>

typedef struct {
    const LdcCall *call;
    const LdcRecord *record;
    LdcWords numbers;           // of the call's `details`
    const char *text, *choices; // the same; "" without them

    char *reason;
    const char *fix;         // or NULL
    const LdcMemory *memory; // whose creation bears on the reason; or NULL
} LdcFailure;

typedef struct {
    const char *functions; // a pattern
    int32_t statuses[4];   // drivers differ in what they return for one fault
    bool (*explain)(LdcFailure *failure);
} LdcExplanation;

// Each ends with a row of zeros. The first row that has something to say is taken.
extern const LdcExplanation ldc_opencl_argument_explanations[], ldc_opencl_kernel_explanations[],
    ldc_opencl_launch_explanations[], ldc_opencl_memory_explanations[],
    ldc_opencl_transfer_explanations[];

// See api.h for these two.
LdcFailureKind ldc_opencl_classify_failure(const LdcCall *call);
void ldc_opencl_explain_failure(LdcFinding *finding, const LdcCall *call);

// What the specification says that a status means, or NULL.
const char *ldc_opencl_status_meaning(int32_t status);

// Sets the reason, and returns true. `fix` may be NULL.
bool ldc_failure_say(LdcFailure *failure, const char *fix, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

// Arguments go by the names in OpenCL's headers. One that the function lacks is 0.
bool ldc_failure_has(const LdcFailure *failure, const char *name);
uint64_t ldc_failure_argument(const LdcFailure *failure, const char *name);

// The object of a handle, if it is live and no lost event can have changed it; else NULL.
const void *ldc_failure_object(const LdcFailure *failure, uint64_t handle, LdcObjectKind kind);

// The device of the call's queue, or NULL.
const LdcDevice *ldc_failure_device(const LdcFailure *failure);
