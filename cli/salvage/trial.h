// Lets Babeltrace2 try a trace where an abort, a loop or a huge allocation does no harm.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Whether a child process could read it to its end, within limits that follow its size in bytes.
bool ldc_trial_read(const char *trace, uint64_t size);
