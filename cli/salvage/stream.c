// Walks packets and events. Babeltrace2 gives up a whole trace, or aborts, at the first fault.
#include "cli/salvage/stream.h"

#include <string.h>
#include <unistd.h>

// Added to the clock's offset, a later time could overflow.
#define LATEST_TIME (UINT64_C(1) << 62)

static const LdcPacketHeader *last_header(const LdcStream *stream)
{
    guint count = stream->packets->len;
    return count ? &g_array_index(stream->packets, LdcPacket, count - 1).header : NULL;
}

static void note_damage(LdcStream *stream, size_t offset)
{
    if (stream->is_damaged)
        return;
    const LdcPacketHeader *last = last_header(stream);
    stream->is_damaged = true;
    stream->damaged_at = offset;
    stream->damaged_since = last ? last->end : 0;
}

static bool is_plausible(const LdcMetadata *metadata, const LdcPacketHeader *header,
                         const LdcPacketHeader *last)
{
    if (header->magic != LDC_PACKET_MAGIC ||
        memcmp(header->uuid, metadata->uuid, sizeof header->uuid) != 0 ||
        !ldc_layouts_have_stream_class(&metadata->layouts, header->stream_class) ||
        header->stream != header->processor || header->begin > header->end ||
        header->end > LATEST_TIME || header->content_bits < sizeof *header * 8 ||
        header->content_bits > header->packet_bits ||
        (header->content_bits | header->packet_bits) % 8)
        return false;
    return !last || (header->stream_class == last->stream_class && header->stream == last->stream &&
                     header->begin >= last->end &&
                     (header->number >= last->number || ldc_packet_is_empty(header)) &&
                     header->discarded_events >= last->discarded_events);
}

// Returns whether all of its events are whole.
static bool trim_packet(const LdcMetadata *metadata, const LdcTraceFile *file, LdcPacket *packet)
{
    LdcPacketHeader *header = &packet->header;
    size_t sound = ldc_trace_file_sound(file, packet->offset, header->content_bits / 8);
    size_t used = sizeof *header;
    uint64_t clock = header->begin;
    for (LdcEventExtent event;
         ldc_layouts_measure(&metadata->layouts, header->stream_class, file->bytes + packet->offset,
                             used, sound, clock, &event) &&
         event.time >= clock && event.time <= header->end;) {
        used = event.end;
        packet->last_event = clock = event.time;
    }
    if (used == header->content_bits / 8)
        return true;
    header->content_bits = used * 8;
    header->end = clock;
    return false;
}

LdcStream ldc_stream_scan(const LdcMetadata *metadata, const LdcTraceFile *file)
{
    LdcStream stream = {.packets = g_array_new(false, false, sizeof(LdcPacket))};
    for (size_t offset = 0; offset < file->size;) {
        LdcPacket packet = {.offset = offset};
        if (ldc_trace_file_sound(file, offset, sizeof packet.header) == sizeof packet.header)
            memcpy(&packet.header, file->bytes + offset, sizeof packet.header);
        size_t used = 0;
        if (is_plausible(metadata, &packet.header, last_header(&stream))) {
            bool is_whole = trim_packet(metadata, file, &packet);
            g_array_append_val(stream.packets, packet);
            if (is_whole && packet.header.packet_bits / 8 <= file->size - offset) {
                offset += packet.header.packet_bits / 8;
                continue;
            }
            used = packet.header.content_bits / 8;
        }
        note_damage(&stream, offset + used);
        // The next packet begins at some later block.
        offset = (offset + MAX(used, 1) + LDC_BLOCK_BYTES - 1) / LDC_BLOCK_BYTES * LDC_BLOCK_BYTES;
    }
    if (file->size < file->sealed_size)
        note_damage(&stream, file->size);
    return stream;
}

void ldc_stream_clear(LdcStream *stream)
{
    g_array_unref(stream->packets);
}

bool ldc_packet_read_header(int descriptor, uint64_t offset, uint64_t size, LdcPacketHeader *header)
{
    return offset < size &&
           pread(descriptor, header, sizeof *header, (off_t)offset) == sizeof *header &&
           header->magic == LDC_PACKET_MAGIC && header->content_bits >= sizeof *header * 8 &&
           header->content_bits <= header->packet_bits &&
           header->packet_bits / 8 <= size - offset && header->begin <= header->end &&
           header->end <= LATEST_TIME;
}

bool ldc_stream_check_index(LdcStream *stream, const LdcTraceFile *file, const LdcTraceFile *index)
{
    static const uint8_t start[LDC_INDEX_HEADER_BYTES] = {0xC1, 0xF1, 0xDC, 0xC1, 0, 0, 0, 1,
                                                          0,    0,    0,    1,    0, 0, 0, 72};
    if (index->size < sizeof start || memcmp(index->bytes, start, sizeof start) != 0)
        return false;
    size_t offset = sizeof start;
    for (guint i = 0; i < stream->packets->len; i++) {
        const LdcPacket *packet = &g_array_index(stream->packets, LdcPacket, i);
        const LdcPacketHeader *header = &packet->header;
        uint64_t entry[] = {packet->offset,       header->packet_bits, header->content_bits,
                            header->begin,        header->end,         header->discarded_events,
                            header->stream_class, header->stream,      header->number};
        for (size_t j = 0; j < G_N_ELEMENTS(entry); j++)
            entry[j] = GUINT64_TO_BE(entry[j]);
        if (index->size - offset < sizeof entry ||
            memcmp(index->bytes + offset, entry, sizeof entry) != 0)
            return false;
        offset += sizeof entry;
    }
    if (offset < index->size && !file->sums)
        note_damage(stream, file->size);
    return offset == index->size;
}

void ldc_packet_write(LdcPacketHeader header, const uint8_t *events, FILE *output)
{
    header.packet_bits = header.content_bits;
    fwrite(&header, sizeof header, 1, output);
    if (header.content_bits / 8 > sizeof header)
        fwrite(events, header.content_bits / 8 - sizeof header, 1, output);
}
