// How large the ring buffers are.
#pragma once

#include <stdint.h>

// LTTng gives each process one such ring for each processor.
typedef struct {
    uint64_t sub_buffer_bytes; // no event can be larger
    uint64_t sub_buffers;
} LdcRing;

LdcRing ldc_main_ring(unsigned processors);
LdcRing ldc_site_ring(void);

// What takes the place of `ring` in a live session.
LdcRing ldc_live_ring(LdcRing ring);

// The bytes that each processor needs at least, and its share of a total that allows for them.
uint64_t ldc_smallest_overwriting_ring(void);
LdcRing ldc_overwriting_ring(uint64_t total_bytes, unsigned processors);
