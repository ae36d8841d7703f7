// Says when to restate, so that a ring that overwrites itself always holds a description.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { RING_STEP_BYTES = 1024 }; // a thread tells of its events once they take this much

// Returns whether a restatement is due, which it is only under `record --ring`.
bool ring_advance(uint64_t bytes);

// Around each description of the process, by one thread at a time.
void ring_begin_description(void);
void ring_end_description(void);
