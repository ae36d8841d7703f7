// A slot that was reserved and not committed holds some of its event, and then older bytes. So
// events are searched by how they begin: with the process's id, and a `seq` that is new for their
// thread. Only a thread's last can be torn, and the number of uncommitted bytes tells which are.
#include "cli/salvage/torn.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/common/errors.h"
#include "cli/salvage/leftover.h"
#include "cli/salvage/stream.h"

enum { MAX_SUSPECTS = 16 };

// The first fields of every event.
typedef struct {
    uint32_t pid, tid, seq;
} Origin;

typedef struct {
    LdcEventExtent extent;
    size_t slot; // the bytes that were reserved for it, which include the padding before it
    Origin origin;
    bool is_suspect;
} Event;

typedef struct {
    const LdcMetadata *metadata;
    uint64_t now;           // no event is later
    GHashTable *next_seq;   // by thread
    LdcPacketHeader header; // of the packet being filled; `end` is the clock
    GByteArray *content;    // its bytes, which begin with room for the header
    FILE *output;
} Recovery;

static bool read_event(const Recovery *recovery, const uint8_t *packet, size_t offset, size_t size,
                       uint64_t clock, Event *event)
{
    *event = (Event){0};
    if (!ldc_layouts_measure(&recovery->metadata->layouts, recovery->header.stream_class, packet,
                             offset, size, clock, &event->extent) ||
        event->extent.end < event->extent.payload + sizeof event->origin)
        return false;
    memcpy(&event->origin, packet + event->extent.payload, sizeof event->origin);
    return event->extent.time >= clock;
}

static void note_seq(Recovery *recovery, Origin origin)
{
    g_hash_table_insert(recovery->next_seq, GUINT_TO_POINTER(origin.tid),
                        GUINT_TO_POINTER(origin.seq + 1));
}

static bool is_new(const Recovery *recovery, Origin origin)
{
    return origin.pid == recovery->metadata->pid && origin.tid != 0 &&
           origin.seq >= GPOINTER_TO_UINT(
                             g_hash_table_lookup(recovery->next_seq, GUINT_TO_POINTER(origin.tid)));
}

// The older bytes in a ring are those of the packets that it has delivered.
static void learn_delivered(Recovery *recovery, const char *trace, const char *name)
{
    g_auto(LdcTraceFile) file = ldc_trace_file_open(trace, name, NULL);
    const LdcPacketHeader *first = (const LdcPacketHeader *)file.bytes;
    if (file.size < sizeof *first || first->stream_class != recovery->header.stream_class ||
        first->stream != recovery->header.stream)
        return;
    g_auto(LdcStream) stream = ldc_stream_scan(recovery->metadata, &file);
    for (guint i = 0; i < stream.packets->len; i++) {
        const LdcPacket *packet = &g_array_index(stream.packets, LdcPacket, i);
        size_t offset = sizeof *first;
        for (Event event; read_event(recovery, file.bytes + packet->offset, offset,
                                     packet->header.content_bits / 8, 0, &event);
             offset = event.extent.end)
            note_seq(recovery, event.origin);
        recovery->header = packet->header;
        recovery->header.begin = packet->header.end;
        recovery->header.number++;
    }
}

static void end_packet(Recovery *recovery)
{
    recovery->header.content_bits = UINT64_C(8) * recovery->content->len;
    ldc_packet_write(recovery->header, recovery->content->data + sizeof recovery->header,
                     recovery->output);
    g_byte_array_set_size(recovery->content, sizeof recovery->header);
    recovery->header.begin = recovery->header.end;
    recovery->header.number++;
}

// With its whole time, as the event that it took the upper bits from may be left out.
static void keep(Recovery *recovery, const uint8_t *packet, const Event *event)
{
    ldc_layouts_copy_event(&recovery->metadata->layouts, packet, &event->extent, recovery->content);
    recovery->header.end = event->extent.time;
}

// A reader takes the loss to lie between the ends of the packet before and the one that counts it.
static void count_loss(Recovery *recovery)
{
    end_packet(recovery);
    recovery->header.discarded_events++;
}

static size_t end_of_last(const GArray *events, size_t start)
{
    return events->len ? g_array_index(events, Event, events->len - 1).extent.end : start;
}

static bool read_new_event(const Recovery *recovery, const uint8_t *packet, size_t offset,
                           size_t size, uint64_t clock, Event *event)
{
    return read_event(recovery, packet, offset, size, clock, event) &&
           is_new(recovery, event->origin) && event->extent.time <= recovery->now;
}

static bool is_followed(const Recovery *recovery, const uint8_t *packet, size_t size,
                        const Event *event)
{
    Event next;
    return read_new_event(recovery, packet, event->extent.end, size, event->extent.time, &next);
}

// Where fields are aligned, padding lets several headers lead to one payload: the true one, and
// some made of the bytes around it. `event` is the first of them. It becomes the one that begins
// where the event before ends, or else the only one that another event follows. False if that
// leaves a doubt.
static bool choose_header(const Recovery *recovery, const uint8_t *packet, size_t size,
                          size_t previous_end, uint64_t clock, Event *event)
{
    size_t expected = ldc_layouts_next_begin(&recovery->metadata->layouts, previous_end);
    const LdcEventExtent first = event->extent;
    unsigned readings = 0, followed = 0;
    for (size_t begin = first.begin; begin < first.payload; begin += sizeof(uint16_t)) {
        Event reading;
        if (!read_new_event(recovery, packet, begin, size, clock, &reading) ||
            reading.extent.payload != first.payload)
            continue;
        readings++;
        if (begin == expected) {
            *event = reading;
            return true;
        }
        if (is_followed(recovery, packet, size, &reading)) {
            *event = reading;
            followed++;
        }
    }
    return readings == 1 || followed == 1;
}

// Tries each byte, since a torn event may claim a length that covers whole ones.
static GArray *search(Recovery *recovery, const uint8_t *packet, size_t start, size_t size)
{
    GArray *events = g_array_new(false, false, sizeof(Event));
    uint64_t clock = recovery->header.end;
    for (size_t offset = start; offset < size; offset++) {
        Event event;
        if (!read_new_event(recovery, packet, offset, size, clock, &event))
            continue;
        if (recovery->metadata->layouts.is_aligned &&
            !choose_header(recovery, packet, size, end_of_last(events, start), clock, &event)) {
            offset = event.extent.payload;
            continue;
        }
        size_t begin = event.extent.begin;
        if (end_of_last(events, start) > begin)
            g_array_set_size(events, events->len - 1);
        size_t end = end_of_last(events, start);
        bool follows = ldc_layouts_next_begin(&recovery->metadata->layouts, end) == begin;
        event.slot = event.extent.end - (follows ? end : begin);
        g_array_append_val(events, event);
        clock = event.extent.time;
        offset = event.extent.payload + sizeof event.origin - 1;
    }
    return events;
}

// Marks the events that may be torn. Returns whether they are known to be.
static bool mark_suspects(GArray *events, uint64_t span, uint64_t uncommitted)
{
    g_autoptr(GHashTable) threads = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) suspects = g_ptr_array_new();
    uint64_t between = span;
    for (guint i = events->len; i-- > 0;) {
        Event *event = &g_array_index(events, Event, i);
        between -= event->slot;
        event->is_suspect = g_hash_table_add(threads, GUINT_TO_POINTER(event->origin.tid)) &&
                            event->slot <= uncommitted;
        if (event->is_suspect)
            g_ptr_array_add(suspects, event);
    }
    if (suspects->len > MAX_SUSPECTS)
        return false;
    unsigned solutions = 0;
    unsigned involved = 0;
    for (unsigned set = 0; set < 1U << suspects->len; set++) {
        uint64_t sum = between;
        for (guint i = 0; i < suspects->len; i++)
            sum += set >> i & 1 ? ((Event *)suspects->pdata[i])->slot : 0;
        solutions += sum == uncommitted;
        involved |= sum == uncommitted ? set : 0;
    }
    for (guint i = 0; solutions && i < suspects->len; i++)
        ((Event *)suspects->pdata[i])->is_suspect = involved >> i & 1;
    return solutions == 1;
}

static void recover_sub_buffer(Recovery *recovery, const LdcLeftover *leftover,
                               const uint8_t *bytes)
{
    const LdcPacketHeader *header = (const LdcPacketHeader *)bytes;
    if (header->magic == LDC_PACKET_MAGIC && header->number == leftover->number)
        recovery->header.end = MAX(recovery->header.end, header->begin);
    if (!recovery->header.begin)
        recovery->header.begin = recovery->header.end;
    size_t whole = leftover->uncommitted ? MIN(leftover->whole, leftover->size) : leftover->size;
    size_t offset = sizeof *header;
    for (Event event; read_event(recovery, bytes, offset, whole, recovery->header.end, &event);
         offset = event.extent.end) {
        note_seq(recovery, event.origin);
        keep(recovery, bytes, &event);
    }

    g_autoptr(GArray) events = search(recovery, bytes, offset, leftover->size);
    bool is_certain = mark_suspects(events, leftover->size - offset, leftover->uncommitted);
    for (guint i = 0; i < events->len; i++) {
        const Event *event = &g_array_index(events, Event, i);
        note_seq(recovery, event->origin);
        if (!event->is_suspect)
            keep(recovery, bytes, event);
        else if (!is_certain)
            count_loss(recovery);
    }
    // Where the sums do not come out, whole events may have gone unfound.
    if (!is_certain && events->len == 0)
        count_loss(recovery);
}

static bool recover_ring(const LdcTraceFile *ring, const char *trace, const LdcMetadata *metadata,
                         uint64_t now, GError **error)
{
    const LdcPacketHeader *header = (const LdcPacketHeader *)ring->bytes;
    g_autoptr(GHashTable) next_seq = g_hash_table_new(NULL, NULL);
    g_autoptr(GByteArray) content = g_byte_array_set_size(g_byte_array_new(), sizeof *header);
    Recovery recovery = {metadata, now, next_seq, *header, content, NULL};
    recovery.header.begin = recovery.header.end = 0;
    recovery.header.number = recovery.header.discarded_events = 0;
    g_autoptr(GPtrArray) names = ldc_stream_names(trace);
    for (guint i = 0; i < names->len; i++)
        learn_delivered(&recovery, trace, names->pdata[i]);

    g_autofree char *path = g_strdup_printf("%s/" LDC_RECOVERED_PREFIX "%" PRIu32 "_%" PRIu32,
                                            trace, header->stream_class, header->processor);
    recovery.output = fopen(path, "wxe");
    if (!recovery.output)
        return ldc_fail_errno(error, "cannot create '%s'", path);
    uint64_t first_number = recovery.header.number;
    size_t offset = sizeof *header;
    for (LdcLeftover leftover; ring->size - offset >= sizeof leftover;
         offset += sizeof leftover + leftover.size) {
        memcpy(&leftover, ring->bytes + offset, sizeof leftover);
        if (leftover.size < sizeof *header || leftover.size > ring->size - offset - sizeof leftover)
            break;
        if (leftover.number >= first_number)
            recover_sub_buffer(&recovery, &leftover, ring->bytes + offset + sizeof leftover);
    }
    if (offset < ring->size || offset == sizeof *header)
        count_loss(&recovery);
    end_packet(&recovery);
    bool has_failed = ferror(recovery.output);
    return (fclose(recovery.output) == 0 && !has_failed) ||
           ldc_fail_errno(error, "cannot write '%s'", path);
}

static bool recover_file(const char *directory, const char *name, const GPtrArray *traces,
                         uint64_t now, GError **error)
{
    g_auto(LdcTraceFile) ring = ldc_trace_file_open(directory, name, NULL);
    const LdcPacketHeader *header = (const LdcPacketHeader *)ring.bytes;
    for (guint i = 0; ring.size >= sizeof *header && i < traces->len; i++) {
        g_auto(LdcTraceFile) file = ldc_trace_file_open(traces->pdata[i], "metadata", NULL);
        g_auto(LdcMetadata) metadata = ldc_metadata_read(&file);
        if (metadata.is_understood && memcmp(metadata.uuid, header->uuid, sizeof header->uuid) == 0)
            return recover_ring(&ring, traces->pdata[i], &metadata, now, error);
    }
    return true;
}

int64_t ldc_torn_latest_leftover(const char *directory)
{
    int64_t latest = 0;
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(directory, name, NULL);
        struct stat status;
        if (g_str_has_prefix(name, LDC_LEFTOVER_PREFIX) && stat(path, &status) == 0)
            latest = MAX(latest, status.st_mtime);
    }
    return latest;
}

bool ldc_torn_recover(const char *directory, const GPtrArray *traces, uint64_t now, GError **error)
{
    bool is_done = true;
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        if (!g_str_has_prefix(name, LDC_LEFTOVER_PREFIX))
            continue;
        is_done &= recover_file(directory, name, traces, now, is_done ? error : NULL);
        g_autofree char *path = g_build_filename(directory, name, NULL);
        unlink(path);
    }
    return is_done;
}
