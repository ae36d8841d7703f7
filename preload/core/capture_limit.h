// Enforces --capture-limit, the most bytes that one process may capture.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Returns whether `bytes` more fit, and if so counts them: a launch is captured whole or not at
// all. Either way it writes a `capture` event for this thread's call `seq`.
bool capture_limit_admits(uint32_t seq, uint64_t bytes);
