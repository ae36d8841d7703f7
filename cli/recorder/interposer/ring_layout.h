// Reads the counters of a ring buffer in LTTng's consumer.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "tracepoints/packet.h"

enum { MODE_DISCARD = 1 };

// A ring begins with this description of itself, which LTTng keeps stable for lttng-crash.
typedef struct __attribute__((packed)) {
    uint8_t magic[16];
    uint64_t length;
    uint16_t endian, major, minor;
    uint8_t word_size, layout;
    struct __attribute__((packed)) {
        uint32_t produced, consumed, commits, commit_sequence, writers, writer_id;
        uint32_t table, table_pages, pages_data, content_size, packet_size;
    } offset;
    uint8_t lengths[8];
    struct __attribute__((packed)) {
        uint32_t commits, writers, table;
    } stride;
    uint64_t ring_size, sub_buffer_size, sub_buffers;
    uint32_t mode;
} Ring;

// The program could write to the ring, so no offset in it is trusted.
static inline const void *bytes_at(const Ring *ring, uint64_t offset, uint64_t size)
{
    return offset <= ring->length && size <= ring->length - offset ? (const char *)ring + offset
                                                                   : NULL;
}

static inline uint64_t word_at(const Ring *ring, uint64_t offset)
{
    uint64_t word = 0;
    const void *bytes = bytes_at(ring, offset, sizeof word);
    if (bytes)
        memcpy(&word, bytes, sizeof word);
    return word;
}

static inline bool is_known(const Ring *ring)
{
    static const uint8_t magic[] = {0x17, 0x7B, 0xF1, 0x77, 0xBF, 0x17, 0x7B, 0xF1};
    return ring && memcmp(ring->magic, magic, sizeof magic) == 0 && ring->major <= 1 &&
           ring->word_size == sizeof(uint64_t) && ring->mode == MODE_DISCARD && ring->sub_buffers &&
           ring->sub_buffer_size > sizeof(LdcPacketHeader);
}

// The first member of LTTng's stream points to its ring. NULL if that has another layout or mode.
static inline const Ring *ring_of(const void *stream)
{
    const Ring *ring = *(const Ring *const *)stream;
    return is_known(ring) ? ring : NULL;
}
