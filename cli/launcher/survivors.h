// The processes of a recording that are still alive once it has ended.
#pragma once

// Counts those that were started with `home`, the recording's LTTNG_HOME.
unsigned ldc_count_survivors(const char *home);
