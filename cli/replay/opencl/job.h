// Replay of OpenCL. The state of its jobs is an LdcStagedProgram.
#pragma once

#include "cli/replay/interface.h"

extern const LdcReplayInterface ldc_replay_opencl;
