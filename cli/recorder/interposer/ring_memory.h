// Keeps LTTng's consumer from clearing the rings of each new process byte by byte, which is most of
// what a short process costs it. They are files in memory (see shm_open() in tuning.c), and such a
// file is all zeros from the start.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// The calling thread makes a channel's rings between these two.
void ldc_ring_memory_begin(void);
void ldc_ring_memory_end(void);

// Whether a write() of these bytes would only clear a new ring.
bool ldc_ring_memory_is_clearing(const void *bytes, size_t size);
