// The processes of a recording that are still alive once it has ended.
#pragma once

#include <sys/types.h>

// Counts those that were started with `home`, the recording's LTTNG_HOME. The followers are
// ldchecker's own.
unsigned ldc_count_survivors(const char *home, pid_t checker, pid_t viewer);
