// Where the other parts of an installation are.
#pragma once

#include <glib.h>

#define LDC_PART_PRELOAD "libldchecker-preload.so"
#define LDC_PART_PLUGINS "plugins"
#define LDC_PART_PLUGIN LDC_PART_PLUGINS "/ldchecker.so"
#define LDC_PART_PYTEST "python"
#define LDC_PART_RECORDER "ldchecker-recorder"
#define LDC_PART_WITNESS "signal-witness"
#define LDC_PART_TRIAL "ldchecker-trial"
#define LDC_PART_OPENCL_RUNNER "ldchecker-replay-opencl"
#define LDC_PART_CUDA_RUNNER "ldchecker-replay-cuda"
#define LDC_PART_CUDA_TRIAL "ldchecker-trial-cuda"
#define LDC_PART_ADAPT "ldchecker-adapt"
#define LDC_PART_DAEMON_LIBRARY "libldchecker-daemon.so"

// What a build must find to have the CUDA parts.
#define LDC_CUDA_NEEDS "nvcc and CUPTI of the CUDA toolkit, 12.4 or later"

// The absolute path of a part, or an error if it is not there.
char *ldc_layout_find(const char *part, GError **error);
