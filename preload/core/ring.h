// Under `--ring` and `--keep`, new events replace the oldest, and with them the descriptions of
// objects that are still alive. This tells when to restate those, so that what is left always holds
// a description of each.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { RING_STEP_BYTES = 1024 }; // a thread calls ring_advance() after this many bytes

// Counts bytes that were written. Returns whether it is time to restate, which is never without
// those options.
bool ring_advance(uint64_t bytes);

// Call these around each description of the process, from one thread at a time.
void ring_begin_description(void);
void ring_end_description(void);
