// Turns compute-sanitizer's reports into findings like those of `check`.
#pragma once

#include "cli/replay/cuda/sanitizer_log.h"
#include "cli/replay/deep.h"
#include "cli/replay/job.h"

// Takes an overrun, a race or a divergence. Fails where the replay, and not the kernel, may be at
// fault.
bool ldc_sanitizer_add_finding(LdcDeepFindings *deep, const LdcReplayJob *job,
                               const LdcSanitizerReport *report, GError **error);
