// Replay of CUDA.
#pragma once

#include "cli/replay/interface.h"

extern const LdcReplayInterface ldc_replay_cuda;
