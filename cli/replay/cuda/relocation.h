// Whether a capture's pointers can be moved to the allocations of a replay.
#pragma once

#include "cli/replay/capture.h"

// Fails where an argument holds a pointer to memory that was not captured. With `refuses_unsure`, a
// word that only looks like such a pointer is enough: after a fault or a difference, it may be the
// cause.
bool ldc_cuda_check_relocation(const LdcReplayCapture *capture, bool refuses_unsure,
                               GError **error);
