// How large the ring buffers are.
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t sub_buffer_bytes; // no event can be larger
    uint64_t sub_buffers;
} LdcRing;

// How many rings a channel has: one for each processor, up to a limit. Each costs every process
// memory, descriptors and time.
unsigned ldc_ring_buffer_count(void);

LdcRing ldc_main_ring(unsigned count);
LdcRing ldc_site_ring(void);

// Under --keep: the size, a power of two, at which LTTng begins a main ring's next file.
uint64_t ldc_rotated_file_bytes(uint64_t keep_bytes, unsigned count);

// A ring as large as `ring`, whose sub-buffers fit into such files.
LdcRing ldc_ring_for_files(LdcRing ring, uint64_t file_bytes);

// The bytes that each ring needs at least, and its share of a total that allows for them.
uint64_t ldc_smallest_overwriting_ring(void);
LdcRing ldc_overwriting_ring(uint64_t total_bytes, unsigned count);
