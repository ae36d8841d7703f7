// Replay of CUDA.
#pragma once

#include "cli/replay/interface.h"

extern const LdcReplayInterface ldc_replay_cuda;

// For a launch that faulted or differed. Fails where an argument may hold a pointer to memory that
// was not captured, as the outcome then tells nothing.
bool ldc_cuda_job_is_relocated(const LdcReplayJob *job, GError **error);
