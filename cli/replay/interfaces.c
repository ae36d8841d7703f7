// The programming interfaces whose captures can be replayed.
#include "cli/replay/cuda/job.h"
#include "cli/replay/opencl/job.h"

const LdcReplayInterface *const ldc_replay_interfaces[] = {&ldc_replay_opencl, &ldc_replay_cuda,
                                                           NULL};
