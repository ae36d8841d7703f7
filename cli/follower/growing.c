// Keeps a queue of packet headers for each stream, and reads a packet's events when they are due.
#include "cli/follower/growing.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "cli/salvage/stream.h"
#include "cli/salvage/tails.h"
#include "cli/salvage/torn.h"
#include "plugins/damage.h"
#include "plugins/kept.h"
#include "tracepoints/events.h"

// LTTng writes the metadata in pieces, and may write events first. It is whole once it has this
// many layouts: of each event, of the labels of CUDA's functions, and of both channels' contexts.
#define NUMBER_EVENT(name) EVENT_##name,
enum { TRACE_EVENTS(NUMBER_EVENT) EVENT_CLASSES, LAYOUTS = EVENT_CLASSES + 1 + 2 };

// The program may have another release's provider, with fewer.
enum { METADATA_REST_MICROSECONDS = 10000000 };

// Added to a stream's id for what was recovered of its ring, which is then a stream of its own.
enum { RECOVERED_STREAM = 1 << 16 };

typedef struct {
    char *file; // a GRefString
    LdcPacket packet;
    size_t taken;   // so many of its bytes, with the header
    uint64_t clock; // after those
} Pending;

typedef struct {
    GQueue packets;     // of Pending
    Pending latest;     // to be scanned
    uint64_t discarded; // LTTng's count in the latest packet taken
} Stream;

struct LdcGrowing {
    LdcGrowth state;
    char *path;
    uint64_t number, restarted_at;
    GHashTable *scanned; // a file's name to how many of its bytes
    GPtrArray *streams;
    LdcMetadata metadata; // has no text until it is read
    size_t metadata_size;
    int64_t metadata_time; // when it was first seen with that size
};

static uint64_t next_number(void)
{
    static uint64_t count;
    return ++count;
}

static void free_pending(void *pending)
{
    g_ref_string_release(((Pending *)pending)->file);
    g_free(pending);
}

static void free_stream(void *data)
{
    Stream *stream = data;
    g_queue_clear_full(&stream->packets, free_pending);
    g_ref_string_release(stream->latest.file);
    g_free(stream);
}

static GHashTable *new_offsets(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

LdcGrowing *ldc_growing_new(const char *path)
{
    LdcGrowing *trace = g_new(LdcGrowing, 1);
    *trace = (LdcGrowing){.state = {.begin = UINT64_MAX, .first_taken = UINT64_MAX},
                          .path = g_strdup(path),
                          .number = next_number(),
                          .scanned = new_offsets(),
                          .streams = g_ptr_array_new_with_free_func(free_stream)};
    return trace;
}

void ldc_growing_free(LdcGrowing *trace)
{
    if (trace->metadata.text)
        ldc_metadata_clear(&trace->metadata);
    g_ptr_array_unref(trace->streams);
    g_hash_table_unref(trace->scanned);
    g_free(trace->path);
    g_free(trace);
}

const LdcGrowth *ldc_growing_state(const LdcGrowing *trace)
{
    return &trace->state;
}

static int open_file(const LdcGrowing *trace, const char *name)
{
    g_autofree char *path = g_build_filename(trace->path, name, NULL);
    return open(path, O_RDONLY | O_CLOEXEC);
}

static void scan_metadata(LdcGrowing *trace)
{
    g_auto(LdcTraceFile) file = ldc_trace_file_open(trace->path, "metadata", NULL);
    if (file.size > trace->metadata_size) {
        trace->metadata_size = file.size;
        trace->metadata_time = g_get_monotonic_time();
        if (trace->metadata.text)
            ldc_metadata_clear(&trace->metadata);
        trace->metadata = ldc_metadata_read(&file);
        trace->state.clock_offset = trace->metadata.clock_offset;
    }
    const LdcMetadata *metadata = &trace->metadata;
    trace->state.is_readable =
        metadata->is_understood && !metadata->is_damaged &&
        (g_hash_table_size(metadata->layouts.by_class) >= LAYOUTS || trace->state.has_ended ||
         g_get_monotonic_time() - trace->metadata_time >= METADATA_REST_MICROSECONDS);
}

static Stream *stream_of(LdcGrowing *trace, const char *file, const LdcPacketHeader *header)
{
    for (guint i = 0; i < trace->streams->len; i++) {
        Stream *stream = trace->streams->pdata[i];
        const LdcPacketHeader *known = &stream->latest.packet.header;
        if (known->stream_class == header->stream_class && known->stream == header->stream)
            return stream;
    }
    Stream *stream = g_new(Stream, 1);
    *stream = (Stream){.latest = {g_ref_string_new_intern(file), .packet.header = *header},
                       .discarded = header->discarded_events};
    stream->latest.packet.header.end = 0;
    g_ptr_array_add(trace->streams, stream);
    return stream;
}

// False for a packet that cannot follow those before it.
static bool add_packet(LdcGrowing *trace, const char *file, size_t offset, LdcPacketHeader header)
{
    if (g_str_has_prefix(file, LDC_RECOVERED_PREFIX))
        header.stream += RECOVERED_STREAM;
    Stream *stream = stream_of(trace, file, &header);
    const LdcPacketHeader *before = &stream->latest.packet.header;
    if (header.begin < before->end || header.discarded_events < before->discarded_events)
        return false;
    bool tells_loss = header.discarded_events > before->discarded_events;
    trace->state.is_flawed |= header.discarded_events > 0;
    g_ref_string_release(stream->latest.file);
    stream->latest = (Pending){g_ref_string_new_intern(file),
                               {.offset = offset, .header = header},
                               sizeof header,
                               header.begin};
    if ((ldc_packet_is_empty(&header) && !tells_loss) || header.end <= trace->restarted_at)
        return true;
    trace->state.begin = MIN(trace->state.begin, header.begin);
    g_ref_string_acquire(stream->latest.file);
    g_queue_push_tail(&stream->packets, g_memdup2(&stream->latest, sizeof stream->latest));
    return true;
}

// A listing can miss a file that is made meanwhile and still show the next, so packets that began
// after `written` are left for later.
static size_t scan_file(LdcGrowing *trace, const char *name, size_t offset, uint64_t written)
{
    int file = open_file(trace, name);
    if (file < 0)
        return offset;
    uint64_t size = (uint64_t)lseek(file, 0, SEEK_END);
    for (LdcPacketHeader header; ldc_packet_read_header(file, offset, size, &header) &&
                                 header.begin <= written &&
                                 add_packet(trace, name, offset, header);)
        offset += header.packet_bits / 8;
    close(file);
    trace->state.is_flawed |= trace->state.has_ended && offset < size;
    return offset;
}

void ldc_growing_scan(LdcGrowing *trace, uint64_t written)
{
    trace->state.has_ended |= written == UINT64_MAX || ldc_seal_exists(trace->path);
    scan_metadata(trace);
    g_autoptr(GHashTable) former = trace->scanned;
    trace->scanned = new_offsets();
    g_autoptr(GPtrArray) names = ldc_stream_names(trace->path);
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        size_t offset = scan_file(trace, name, GPOINTER_TO_SIZE(g_hash_table_lookup(former, name)),
                                  trace->state.has_ended ? UINT64_MAX : written);
        g_hash_table_insert(trace->scanned, g_strdup(name), GSIZE_TO_POINTER(offset));
    }
}

void ldc_growing_look_for_deletions(LdcGrowing *trace)
{
    uint64_t kept_since = ldc_kept_since(trace->path);
    trace->state.kept_since = MAX(trace->state.kept_since, kept_since);
    trace->state.is_gone = !g_file_test(trace->path, G_FILE_TEST_IS_DIR);
}

void ldc_growing_list_spans(const LdcGrowing *trace, GArray *spans)
{
    // Each part has a copy of the metadata, which is most of a short process's trace.
    uint64_t extra = trace->state.has_parts ? 0 : trace->metadata_size * 8;
    for (guint i = 0; i < trace->streams->len; i++) {
        const Stream *stream = trace->streams->pdata[i];
        for (const GList *link = stream->packets.head; link; link = link->next, extra = 0) {
            const Pending *pending = link->data;
            const LdcPacketHeader *header = &pending->packet.header;
            LdcPacketSpan span = {pending->clock, header->end,
                                  header->content_bits - pending->taken * 8 + extra};
            g_array_append_val(spans, span);
        }
    }
}

// NULL where the file is gone.
static uint8_t *read_packet(const LdcGrowing *trace, const Pending *pending)
{
    int file = open_file(trace, pending->file);
    if (file < 0)
        return NULL;
    size_t size = pending->packet.header.content_bits / 8;
    g_autofree uint8_t *bytes = g_malloc(size);
    bool is_read = pread(file, bytes, size, (off_t)pending->packet.offset) == (ssize_t)size;
    close(file);
    return is_read ? g_steal_pointer(&bytes) : NULL;
}

static bool is_all_taken(const Pending *pending)
{
    return pending->taken == pending->packet.header.content_bits / 8;
}

// Moves past the events up to `until`, and appends them to `copy` if that is given. Notes the time
// of the first in `first`. False at one that is not whole, as Babeltrace2 might abort there.
static bool pass_events(const LdcGrowing *trace, Pending *pending, const uint8_t *bytes,
                        uint64_t until, GByteArray *copy, uint64_t *first)
{
    const LdcLayouts *layouts = &trace->metadata.layouts;
    const LdcPacketHeader *header = &pending->packet.header;
    while (!is_all_taken(pending)) {
        LdcEventExtent event;
        if (!ldc_layouts_measure(layouts, header->stream_class, bytes, pending->taken,
                                 header->content_bits / 8, pending->clock, &event) ||
            event.time < pending->clock || event.time > header->end)
            return false;
        if (event.time > until)
            break;
        if (copy)
            ldc_layouts_copy_event(layouts, bytes, &event, copy);
        *first = MIN(*first, event.time);
        pending->taken = event.end;
        pending->packet.last_event = pending->clock = event.time;
    }
    return true;
}

// The packet's end stands in where its events cannot be read.
static uint64_t last_event_in(const LdcGrowing *trace, Pending *pending)
{
    if (pending->packet.last_event > pending->clock || is_all_taken(pending))
        return pending->packet.last_event;
    Pending walk = *pending;
    g_autofree uint8_t *bytes = trace->state.is_readable ? read_packet(trace, pending) : NULL;
    if (!bytes || !pass_events(trace, &walk, bytes, UINT64_MAX, NULL, &(uint64_t){0}))
        return pending->packet.header.end;
    return pending->packet.last_event = walk.packet.last_event;
}

uint64_t ldc_growing_last_event(LdcGrowing *trace)
{
    uint64_t last = trace->state.last_taken;
    for (guint i = 0; i < trace->streams->len; i++) {
        const Stream *stream = trace->streams->pdata[i];
        uint64_t time = 0;
        for (const GList *link = stream->packets.tail; link && !time; link = link->prev)
            time = last_event_in(trace, link->data);
        last = MAX(last, time);
    }
    return last;
}

// A part's stream numbers its packets from 0. It begins with an empty one, which has the count of
// lost events that a reader compares the next with.
static FILE *begin_stream(const char *folder, guint index, LdcPacketHeader header, uint64_t time,
                          uint64_t discarded)
{
    g_autofree char *path = g_strdup_printf("%s/stream_%u", folder, index);
    FILE *output = fopen(path, "wxe");
    header.begin = header.end = time;
    header.content_bits = sizeof header * 8;
    header.number = 0;
    header.discarded_events = discarded;
    if (output)
        ldc_packet_write(header, NULL, output);
    return output;
}

static bool end_stream(FILE *output)
{
    bool has_failed = ferror(output);
    return fclose(output) == 0 && !has_failed;
}

// The rest of a packet is copied event by event, as its fields may be aligned to the start.
static bool take_packet(LdcGrowing *trace, Pending *pending, uint64_t until, uint64_t number,
                        FILE *output)
{
    LdcPacketHeader header = pending->packet.header;
    header.begin = pending->clock;
    header.number = number;
    g_autofree uint8_t *bytes = read_packet(trace, pending);
    g_autoptr(GByteArray) copy = pending->taken > sizeof header
                                     ? g_byte_array_set_size(g_byte_array_new(), sizeof header)
                                     : NULL;
    size_t before = pending->taken;
    if (!bytes || !pass_events(trace, pending, bytes, until, copy, &trace->state.first_taken))
        return false;
    if (pending->taken > before)
        trace->state.last_taken = MAX(trace->state.last_taken, pending->clock);
    header.content_bits = UINT64_C(8) * (copy ? copy->len : pending->taken);
    ldc_packet_write(header, (copy ? copy->data : bytes) + sizeof header, output);
    return true;
}

static bool take_stream(LdcGrowing *trace, guint index, uint64_t until, const char *folder)
{
    Stream *stream = trace->streams->pdata[index];
    Pending *pending = g_queue_peek_head(&stream->packets);
    if (!pending || pending->clock > until)
        return true;
    FILE *output = trace->state.is_readable ? begin_stream(folder, index, pending->packet.header,
                                                           pending->clock, stream->discarded)
                                            : NULL;
    if (!output)
        return false;
    bool is_taken = true;
    for (uint64_t number = 1; is_taken && pending && pending->clock <= until; number++) {
        is_taken = take_packet(trace, pending, until, number, output);
        stream->discarded = pending->packet.header.discarded_events;
        if (!is_all_taken(pending))
            break;
        free_pending(g_queue_pop_head(&stream->packets));
        pending = g_queue_peek_head(&stream->packets);
    }
    return end_stream(output) && is_taken;
}

bool ldc_growing_take(LdcGrowing *trace, uint64_t until, const char *folder)
{
    trace->state.first_taken = UINT64_MAX;
    for (guint i = 0; i < trace->streams->len; i++)
        if (!take_stream(trace, i, until, folder))
            return false;
    return true;
}

// UINT64_MAX unless a stream ends before the others do, as after the death of a daemon.
static uint64_t find_ragged_end(const LdcGrowing *trace)
{
    // The streams' last packets may have been deleted unseen.
    if (trace->state.is_gone)
        return UINT64_MAX;
    g_autoptr(LdcTails) tails = ldc_tails_new();
    g_auto(LdcStream) tail = {.packets = g_array_new(false, false, sizeof(LdcPacket))};
    GHashTableIter files;
    g_hash_table_iter_init(&files, trace->scanned);
    for (void *name, *size; g_hash_table_iter_next(&files, &name, &size);)
        if (!size)
            ldc_tails_add(tails, name, &tail);
    for (guint i = 0; i < trace->streams->len; i++) {
        Pending latest = ((const Stream *)trace->streams->pdata[i])->latest;
        latest.packet.last_event = trace->state.last_taken;
        g_array_append_val(g_array_set_size(tail.packets, 0), latest.packet);
        ldc_tails_add(tails, latest.file, &tail);
    }
    uint64_t since = UINT64_MAX;
    ldc_tails_find_early(tails, &since);
    return since;
}

// A reader learns of a part from its streams, and passes over one of a single empty packet.
static bool add_empty_stream(const LdcGrowing *trace, const char *folder)
{
    LdcPacketHeader header = ((const Stream *)trace->streams->pdata[0])->latest.packet.header;
    header.stream = RECOVERED_STREAM - 1;
    header.begin = header.end = trace->state.last_taken;
    header.content_bits = sizeof header * 8;
    header.number = 1;
    FILE *output =
        begin_stream(folder, trace->streams->len, header, header.end, header.discarded_events);
    if (output)
        ldc_packet_write(header, NULL, output);
    return output && end_stream(output);
}

static bool write_file(const char *folder, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
}

bool ldc_growing_label(LdcGrowing *trace, const char *folder, LdcPartKind kind,
                       uint64_t whole_until)
{
    const LdcMetadataFormat *format = trace->metadata.format;
    g_autoptr(GString) text = g_string_new(trace->metadata.text->str);
    format->add_entry(text, LDC_PART_OF, trace->number);
    format->add_entry(text, LDC_PART_KIND, kind);
    uint64_t damaged_since = kind == LDC_PART_BEFORE_GAP ? whole_until
                             : kind == LDC_PART_LAST     ? find_ragged_end(trace)
                                                         : UINT64_MAX;
    if (damaged_since != UINT64_MAX) {
        format->add_entry(text, LDC_DAMAGED_SINCE, MAX(damaged_since, whole_until));
        trace->state.is_flawed = true;
    }
    g_autofree char *restart = g_strdup_printf("%" PRIu64 "\n", trace->restarted_at);
    trace->state.has_parts = true;
    return write_file(folder, "metadata", text->str) &&
           (!trace->restarted_at || write_file(folder, TRACE_KEPT_SINCE, restart)) &&
           (kind == LDC_PART_CONTINUED || add_empty_stream(trace, folder));
}

void ldc_growing_restart(LdcGrowing *trace, uint64_t time)
{
    trace->number = next_number();
    trace->restarted_at = MAX(trace->restarted_at, time);
    trace->state.has_parts = false;
    for (guint i = 0; i < trace->streams->len; i++) {
        GQueue *packets = &((Stream *)trace->streams->pdata[i])->packets;
        for (const Pending *first;
             (first = g_queue_peek_head(packets)) && first->packet.header.end <= time;)
            free_pending(g_queue_pop_head(packets));
    }
}
