// The start of each packet that LTTng-UST writes.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define LDC_PACKET_MAGIC UINT32_C(0xC1FC1FC1)

typedef struct __attribute__((packed)) {
    uint32_t magic;
    uint8_t uuid[16];
    uint32_t stream_class;
    uint64_t stream, begin, end, content_bits, packet_bits, number, discarded_events;
    uint32_t processor;
} LdcPacketHeader;

// LTTng 2.14 and later end a snapshot of an idle stream with such a packet, whose number is not
// always the next.
static inline bool ldc_packet_is_empty(const LdcPacketHeader *header)
{
    return header->content_bits == sizeof *header * 8;
}
