// `replay --deep` for CUDA: runs under compute-sanitizer, and makes findings of its reports.
#pragma once

#include "cli/replay/deep.h"
#include "cli/replay/job.h"

// Its path, or NULL.
char *ldc_sanitizer_find(void);

// Runs a prepared job under each tool. Fails if nothing was found and not all was checked.
bool ldc_sanitizer_examine(LdcDeepFindings *deep, LdcReplayJob *job, GError **error);
