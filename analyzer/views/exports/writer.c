// Packs one packet at a time, and gives recurring texts a number.
#include "analyzer/views/exports/writer.h"

#include "analyzer/model/text.h"
#include "analyzer/values/escape.h"
#include "analyzer/views/exports/trace.pb-c.h"

#include <string.h>

enum {
    MAX_ARGUMENTS = 4096, // twice a kernel's 1024, and room to spare
    MAX_INTERNED = 65536, // past it, the tables start afresh
    RECENT = 251,
    BUFFER_SIZE = 1 << 16,
    FIELDS_SIZE = 256, // more than a packet's, or an argument's, tags and numbers take
};

// Of Perfetto's `sequence_flags`.
enum { STATE_CLEARED = 1, NEEDS_STATE = 2 };

typedef enum { CATEGORY, NAME, ARGUMENT_NAME, LABEL, TABLES } Table;

typedef struct {
    const char *text; // the table's copy
    uint64_t number;
} Recent;

struct LdcTrackWriter {
    FILE *stream;
    GString *buffer, *escaped;
    GHashTable *tables[TABLES];
    Recent recent[TABLES][RECENT]; // by the address of the caller's text, which saves hashing it
    uint64_t interned;
    bool is_afresh;
    LdcTrack tracks;

    // Of the next slice.
    Pb__Annotation arguments[MAX_ARGUMENTS], *top[MAX_ARGUMENTS], *grouped[MAX_ARGUMENTS];
    size_t count, top_count, grouped_count, text_size;
    GStringChunk *texts;
    const char *group_name;
    Pb__Annotation *group; // NULL until it has an entry
};

LdcTrackWriter *ldc_writer_new(FILE *stream)
{
    LdcTrackWriter *writer = g_new0(LdcTrackWriter, 1);
    writer->stream = stream;
    writer->buffer = g_string_new(NULL);
    writer->escaped = g_string_new(NULL);
    writer->texts = g_string_chunk_new(BUFFER_SIZE);
    writer->is_afresh = true;
    for (size_t i = 0; i < TABLES; i++)
        writer->tables[i] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return writer;
}

void ldc_writer_flush(LdcTrackWriter *writer)
{
    fwrite(writer->buffer->str, 1, writer->buffer->len, writer->stream);
    g_string_truncate(writer->buffer, 0);
}

void ldc_writer_free(LdcTrackWriter *writer)
{
    for (size_t i = 0; i < TABLES; i++)
        g_hash_table_unref(writer->tables[i]);
    g_string_free(writer->buffer, TRUE);
    g_string_free(writer->escaped, TRUE);
    g_string_chunk_free(writer->texts);
    g_free(writer);
}

// Perfetto traces can be concatenated, so each packet is packed as a trace of its own. Its size is
// overestimated, since asking protobuf-c for the exact size would double the cost.
static void write_packet(LdcTrackWriter *writer, Pb__Packet *packet)
{
    packet->trusted_packet_sequence_id = 1;
    packet->sequence_flags = writer->is_afresh ? STATE_CLEARED | NEEDS_STATE : NEEDS_STATE;
    writer->is_afresh = false;
    Pb__Trace trace = PB__TRACE__INIT;
    trace.n_packet = 1;
    trace.packet = &packet;
    GString *buffer = writer->buffer;
    size_t used = buffer->len;
    g_string_set_size(buffer, used + writer->text_size + FIELDS_SIZE * (writer->count + 1));
    g_string_truncate(buffer, used + pb__trace__pack(&trace, (uint8_t *)buffer->str + used));
    if (buffer->len >= BUFFER_SIZE)
        ldc_writer_flush(writer);
}

// Each text of a packet goes through here, and lasts at least until the next slice is written.
static char *keep_text(LdcTrackWriter *writer, const char *text)
{
    const char *end = text;
    while (*end >= ' ' && *end <= '~')
        end++;
    if (*end) {
        ldc_append_escaped(g_string_truncate(writer->escaped, 0), text);
        text = writer->escaped->str;
        end = text + writer->escaped->len;
    }
    writer->text_size += (size_t)(end - text) + 1;
    return g_string_chunk_insert_len(writer->texts, text, end - text);
}

static Recent define(LdcTrackWriter *writer, Table table, const char *text)
{
    Pb__Interned entry = PB__INTERNED__INIT;
    entry.iid = ++writer->interned;
    entry.text = keep_text(writer, text);
    char *copy = g_strdup(text);
    g_hash_table_insert(writer->tables[table], copy, GSIZE_TO_POINTER(entry.iid));
    Pb__InternedData data = PB__INTERNED_DATA__INIT;
    Pb__Interned **places[] = {&data.event_categories, &data.event_names,
                               &data.debug_annotation_names, &data.debug_annotation_string_values};
    *places[table] = &entry;
    Pb__Packet packet = PB__PACKET__INIT;
    packet.interned_data = &data;
    write_packet(writer, &packet);
    return (Recent){copy, entry.iid};
}

static uint64_t intern(LdcTrackWriter *writer, Table table, const char *text)
{
    Recent *recent = &writer->recent[table][(uintptr_t)text % RECENT];
    if (recent->text && strcmp(recent->text, text) == 0)
        return recent->number;
    void *copy, *number;
    *recent = g_hash_table_lookup_extended(writer->tables[table], text, &copy, &number)
                  ? (Recent){copy, GPOINTER_TO_SIZE(number)}
                  : define(writer, table, text);
    return recent->number;
}

static LdcTrack write_track(LdcTrackWriter *writer, Pb__Track *track, LdcTrack parent)
{
    if (!track->uuid)
        track->uuid = ++writer->tracks;
    track->has_parent_uuid = parent != 0;
    track->parent_uuid = parent;
    Pb__Packet packet = PB__PACKET__INIT;
    packet.track_descriptor = track;
    write_packet(writer, &packet);
    return track->uuid;
}

LdcTrack ldc_writer_process(LdcTrackWriter *writer, LdcTrack track, int32_t pid, const char *name)
{
    Pb__Process process = PB__PROCESS__INIT;
    process.pid = pid;
    process.process_name = keep_text(writer, name);
    Pb__Track message = PB__TRACK__INIT;
    message.uuid = track;
    message.process = &process;
    return write_track(writer, &message, 0);
}

LdcTrack ldc_writer_thread(LdcTrackWriter *writer, int32_t pid, int64_t tid, const char *name)
{
    Pb__Thread thread = PB__THREAD__INIT;
    thread.pid = pid;
    thread.tid = tid;
    thread.thread_name = keep_text(writer, name);
    Pb__Track track = PB__TRACK__INIT;
    track.thread = &thread;
    return write_track(writer, &track, 0);
}

LdcTrack ldc_writer_track(LdcTrackWriter *writer, LdcTrack parent, const char *name)
{
    Pb__Track track = PB__TRACK__INIT;
    track.name = keep_text(writer, name);
    return write_track(writer, &track, parent);
}

LdcTrack ldc_writer_byte_counter(LdcTrackWriter *writer, LdcTrack parent, const char *name)
{
    Pb__Counter counter = PB__COUNTER__INIT;
    counter.unit = PB__COUNTER__UNIT__SIZE_BYTES;
    Pb__Track track = PB__TRACK__INIT;
    track.name = keep_text(writer, name);
    track.counter = &counter;
    return write_track(writer, &track, parent);
}

static void write_event(LdcTrackWriter *writer, Pb__Event *event, Pb__Event__Type type,
                        LdcTrack track, int64_t time)
{
    event->type = type;
    event->track_uuid = track;
    Pb__Packet packet = PB__PACKET__INIT;
    packet.has_timestamp = true;
    packet.timestamp = (uint64_t)MAX(time, 0);
    packet.track_event = event;
    write_packet(writer, &packet);
}

void ldc_writer_count(LdcTrackWriter *writer, LdcTrack counter, int64_t time, uint64_t value)
{
    Pb__Event event = PB__EVENT__INIT;
    event.has_counter_value = true;
    event.counter_value = (int64_t)MIN(value, INT64_MAX);
    write_event(writer, &event, PB__EVENT__TYPE__COUNTER, counter, time);
}

static Pb__Annotation *new_argument(LdcTrackWriter *writer, const char *name)
{
    g_assert(writer->count < MAX_ARGUMENTS);
    Pb__Annotation *argument = &writer->arguments[writer->count++];
    *argument = (Pb__Annotation)PB__ANNOTATION__INIT;
    argument->name_iid = intern(writer, ARGUMENT_NAME, name);
    return argument;
}

static Pb__Annotation *add_argument(LdcTrackWriter *writer, const char *name)
{
    if (!writer->group_name)
        return writer->top[writer->top_count++] = new_argument(writer, name);
    if (!writer->group) {
        writer->top[writer->top_count++] = writer->group = new_argument(writer, writer->group_name);
        writer->group->dict_entries = &writer->grouped[writer->grouped_count];
    }
    writer->group->n_dict_entries++;
    return writer->grouped[writer->grouped_count++] = new_argument(writer, name);
}

void ldc_writer_begin_group(LdcTrackWriter *writer, const char *name)
{
    writer->group_name = name;
    writer->group = NULL;
}

void ldc_writer_add_text(LdcTrackWriter *writer, const char *name, const char *text)
{
    Pb__Annotation *argument = add_argument(writer, name);
    argument->string_value = keep_text(writer, text);
}

void ldc_writer_add_label(LdcTrackWriter *writer, const char *name, const char *label)
{
    Pb__Annotation *argument = add_argument(writer, name);
    argument->has_string_value_iid = true;
    argument->string_value_iid = intern(writer, LABEL, label);
}

void ldc_writer_add_number(LdcTrackWriter *writer, const char *name, uint64_t number)
{
    Pb__Annotation *argument = add_argument(writer, name);
    argument->has_uint_value = true;
    argument->uint_value = number;
}

static void forget_slice(LdcTrackWriter *writer)
{
    writer->count = writer->top_count = writer->grouped_count = 0;
    ldc_writer_begin_group(writer, NULL);
    if (writer->text_size > BUFFER_SIZE) {
        g_string_chunk_clear(writer->texts);
        writer->text_size = 0;
    }
    if (writer->interned > MAX_INTERNED) {
        for (size_t i = 0; i < TABLES; i++)
            g_hash_table_remove_all(writer->tables[i]);
        memset(writer->recent, 0, sizeof writer->recent);
        writer->interned = 0;
        writer->is_afresh = true;
    }
}

void ldc_writer_slice(LdcTrackWriter *writer, const LdcTrackSlice *slice)
{
    Pb__Event begin = PB__EVENT__INIT, end = PB__EVENT__INIT;
    begin.has_category_iid = begin.has_name_iid = true;
    begin.category_iid = intern(writer, CATEGORY, slice->category);
    begin.name_iid = intern(writer, NAME, slice->name);
    begin.has_flow_id = slice->flow_out != 0;
    begin.flow_id = slice->flow_out;
    begin.has_terminating_flow_id = slice->flow_in != 0;
    begin.terminating_flow_id = slice->flow_in;
    begin.n_debug_annotations = writer->top_count;
    begin.debug_annotations = writer->top;
    write_event(writer, &begin,
                slice->shape == LDC_SLICE_INSTANT ? PB__EVENT__TYPE__INSTANT
                                                  : PB__EVENT__TYPE__SLICE_BEGIN,
                slice->track, slice->begin);
    if (slice->shape == LDC_SLICE_WHOLE)
        write_event(writer, &end, PB__EVENT__TYPE__SLICE_END, slice->track,
                    MAX(slice->begin, slice->end));
    forget_slice(writer);
}
