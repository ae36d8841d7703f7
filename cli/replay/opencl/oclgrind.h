// `replay --deep` for OpenCL: runs under Oclgrind, and makes findings of its reports.
#pragma once

#include "cli/replay/deep.h"
#include "cli/replay/job.h"

// Runs a prepared job. Fails if the simulation did.
bool ldc_oclgrind_examine(LdcDeepFindings *deep, LdcReplayJob *job, GError **error);
