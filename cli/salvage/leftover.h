// What the consumer daemon saves of a ring that a process left with a half-written event.
#pragma once

#include <stdint.h>

// Each such file in the trace folder holds one ring's sub-buffers that LTTng will never deliver.
#define LDC_LEFTOVER_PREFIX ".torn-"

// A file is an LdcPacketHeader of its stream, and then one of these before each sub-buffer.
typedef struct {
    uint64_t number;      // of the packet
    uint64_t size;        // of the bytes that follow
    uint64_t whole;       // so many of the first are known to be committed
    uint64_t uncommitted; // so many of the others are not, at unknown places
} LdcLeftover;
