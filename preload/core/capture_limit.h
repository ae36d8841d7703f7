// The bytes that a process may capture.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// A launch is captured whole or not at all. Tells the trace which, for this thread's call `seq`.
bool capture_limit_admits(uint32_t seq, uint64_t bytes);
