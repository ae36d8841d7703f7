// `replay --deep` on the simulator, which needs no device.
#pragma once

#include "cli/replay/deep.h"
#include "cli/replay/report.h"

// Runs all work-items of the job's launch on its inputs, within the time limit. Returns
// LDC_REPLAY_FAILED, and has noted nothing, if the kernel cannot be simulated.
LdcReplayVerdict ldc_replay_simulate(LdcDeepFindings *deep, LdcReplayJob *job,
                                     LdcKernelCode *kernel);

// `values` has room for each argument. The result points into it, and into the capture.
LdcInvocation ldc_replay_invocation(const LdcReplayCapture *capture, LdcKernelCode *kernel,
                                    LdcArgumentValue *values);
