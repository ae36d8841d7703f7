// Without a manifest, only the kernel's code can tell that a file is cut short or missing.
#pragma once

#include "analyzer/kernels/kernels.h"
#include "cli/replay/capture.h"

// Fails where the launch surely goes past the end of an input or, if `needs_outputs`, surely writes
// an argument that has no output file. The capture has one argument for each parameter.
bool ldc_footprints_check(const LdcReplayCapture *capture, LdcKernelCode *kernel,
                          bool needs_outputs, GError **error);
