// Finds the whole events of a stream's file.
#pragma once

#include <stdio.h>

#include "cli/salvage/metadata.h"
#include "tracepoints/packet.h"

enum { LDC_INDEX_HEADER_BYTES = 16 };

typedef struct {
    size_t offset;
    uint64_t last_event;    // its time, or 0
    LdcPacketHeader header; // its content and its end are those of the whole events
} LdcPacket;

typedef struct {
    GArray *packets; // of LdcPacket
    bool is_damaged;
    size_t damaged_at;      // the first byte that cannot be used
    uint64_t damaged_since; // the clock at the last event before it, or 0
} LdcStream;

// The metadata must be understood.
LdcStream ldc_stream_scan(const LdcMetadata *metadata, const LdcTraceFile *file);
void ldc_stream_clear(LdcStream *stream);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LdcStream, ldc_stream_clear)

// Reads just the header of the packet at `offset` in a file of `size` bytes. False unless the whole
// of a packet lies there.
bool ldc_packet_read_header(int descriptor, uint64_t offset, uint64_t size,
                            LdcPacketHeader *header);

// Whether LTTng's index lists just these packets. If it goes on after them, the stream was cut.
bool ldc_stream_check_index(LdcStream *stream, const LdcTraceFile *file, const LdcTraceFile *index);

// Writes the header, and the events that its `content_bits` count, with no padding.
void ldc_packet_write(LdcPacketHeader header, const uint8_t *events, FILE *output);
