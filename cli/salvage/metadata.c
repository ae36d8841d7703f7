// Reads the metadata by lines, as LTTng writes it. Babeltrace2 does not tell where events lie.
#include "cli/salvage/metadata.h"

#include <stdlib.h>
#include <string.h>

#define DECLARATION_END "\n};\n"
#define HOLE '\1'
#define PACKET_MAGIC UINT32_C(0x75D11D57)
#define CONTEXT_ID UINT32_MAX

enum { MAX_METADATA_BYTES = 64 << 20, EXTENDED_ID = 0xffff };

typedef struct __attribute__((packed)) {
    uint32_t magic;
    uint8_t uuid[16];
    uint32_t checksum, content_bits, packet_bits;
    uint8_t schemes[3], version[2];
} MetadataHeader;

// A layout is an array of these. The length of a list is the integer before it.
typedef struct {
    enum { FIELD_INTEGER, FIELD_LIST, FIELD_STRING } kind;
    size_t size;    // of the integer, or of one item
    size_t skipped; // the bytes of the integers before an integer, which are one field with it
} Field;

static void *key_of(uint32_t stream_class, uint32_t id)
{
    return GSIZE_TO_POINTER((uint64_t)stream_class << 32 | id);
}

// Puts a HOLE where text is missing.
static GString *unpack(const LdcTraceFile *file)
{
    GString *text = g_string_new(NULL);
    size_t size = MIN(file->size, MAX_METADATA_BYTES);
    if (size > 2 && memcmp(file->bytes, "/*", 2) == 0)
        return g_string_append_len(text, (const char *)file->bytes,
                                   (gssize)ldc_trace_file_sound(file, 0, size));
    for (size_t offset = 0; offset < size;) {
        MetadataHeader header = {0};
        if (ldc_trace_file_sound(file, offset, sizeof header) == sizeof header)
            memcpy(&header, file->bytes + offset, sizeof header);
        if (header.magic != PACKET_MAGIC || header.content_bits / 8 < sizeof header ||
            header.content_bits > header.packet_bits) {
            g_string_append_c(text, HOLE);
            offset += LDC_BLOCK_BYTES;
            continue;
        }
        size_t sound = ldc_trace_file_sound(file, offset, header.content_bits / 8);
        g_string_append_len(text, (const char *)file->bytes + offset + sizeof header,
                            (gssize)(sound - sizeof header));
        if (ldc_trace_file_sound(file, offset, header.packet_bits / 8) < header.packet_bits / 8)
            g_string_append_c(text, HOLE);
        offset += header.packet_bits / 8;
    }
    return text;
}

static bool number_after(const char *text, const char *label, uint64_t *number)
{
    const char *found = strstr(text, label);
    if (found)
        *number = strtoull(found + strlen(label), NULL, 10);
    return found != NULL;
}

static bool add_field(GArray *layout, const char *line)
{
    uint64_t bits = 0;
    Field field = {.kind = strchr(line, '[') ? FIELD_LIST : FIELD_INTEGER};
    if (g_str_has_prefix(line, "string ")) {
        field.kind = FIELD_STRING;
    } else if (!number_after(line, "integer { size = ", &bits) || !strstr(line, " align = 8;") ||
               bits == 0 || bits % 8 || bits > 64) {
        return false;
    }
    field.size = bits / 8;
    uint64_t count = 0;
    if (number_after(line, "[", &count) && count > 0 && count <= UINT16_MAX)
        field = (Field){.kind = FIELD_INTEGER, .size = field.size * count};
    const Field *last = layout->len ? &g_array_index(layout, Field, layout->len - 1) : NULL;
    if (last && last->kind == FIELD_INTEGER && field.kind == FIELD_INTEGER) {
        field.skipped = last->skipped + last->size;
        g_array_set_size(layout, layout->len - 1);
    }
    g_array_append_val(layout, field);
    return true;
}

// Takes the members of the struct that `opening` begins. Without one the layout is empty.
static bool add_layout(LdcMetadata *metadata, void *key, const char *declaration,
                       const char *opening)
{
    GArray *layout = g_array_new(false, false, sizeof(Field));
    g_hash_table_insert(metadata->layouts, key, layout);
    const char *members = strstr(declaration, opening);
    g_auto(GStrv) lines = g_strsplit(members ? members + strlen(opening) : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        const char *text = g_strchug(*line);
        // The others are an enumeration's labels, or end it or the struct.
        if (*text && *text != '"' && *text != '}' && !add_field(layout, text))
            return false;
    }
    return true;
}

static bool read_uuid(const char *declaration, uint8_t uuid[static 16])
{
    const char *text = strstr(declaration, "uuid = \"");
    if (!text)
        return false;
    text += strlen("uuid = \"");
    for (size_t i = 0; i < 16; i++, text += 2) {
        text += *text == '-';
        if (!g_ascii_isxdigit(text[0]) || !g_ascii_isxdigit(text[1]))
            return false;
        uuid[i] = (uint8_t)(g_ascii_xdigit_value(text[0]) << 4 | g_ascii_xdigit_value(text[1]));
    }
    return true;
}

static bool understand(LdcMetadata *metadata, const char *declaration)
{
    uint64_t id = 0;
    uint64_t stream_class = 0;
    if (strstr(declaration, "\ntrace {"))
        return strstr(declaration, "byte_order = le;") && read_uuid(declaration, metadata->uuid);
    if (g_str_has_prefix(declaration, "\nenv {")) {
        number_after(declaration, "\tvpid = ", &metadata->pid);
        return strstr(declaration, "\"lttng-ust\"") != NULL;
    }
    if (strstr(declaration, "\nclock {") && strstr(declaration, "freq = 1000000000;"))
        number_after(declaration, "\toffset = ", &metadata->clock_offset);
    if (strstr(declaration, "\nstream {"))
        return strstr(declaration, ":= struct event_header_large;") &&
               number_after(declaration, "\tid = ", &id) &&
               add_layout(metadata, key_of((uint32_t)id, CONTEXT_ID), declaration,
                          "event.context := struct {");
    // In a forked child, the first event comes right after the types.
    if (strstr(declaration, "\nevent {"))
        return number_after(declaration, "\tid = ", &id) &&
               number_after(declaration, "\tstream_id = ", &stream_class) &&
               add_layout(metadata, key_of((uint32_t)stream_class, (uint32_t)id), declaration,
                          "fields := struct {");
    return true;
}

LdcMetadata ldc_metadata_read(const LdcTraceFile *file)
{
    LdcMetadata metadata = {
        .text = g_string_new(NULL),
        .is_damaged = file->sums && file->size != file->sealed_size,
        .is_understood = true,
        .layouts = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
    };
    g_autoptr(GString) text = unpack(file);
    const char *end = text->str + text->len;
    const char *start = text->str;
    for (const char *found;
         (found = memmem(start, (size_t)(end - start), DECLARATION_END, strlen(DECLARATION_END)));
         start = found + strlen(DECLARATION_END)) {
        size_t length = (size_t)(found - start) + strlen(DECLARATION_END);
        g_autofree char *declaration = g_strndup(start, length);
        if (strlen(declaration) < length || strchr(declaration, HOLE)) {
            metadata.is_damaged = true;
            continue;
        }
        g_string_append(metadata.text, declaration);
        metadata.is_understood &= understand(&metadata, declaration);
    }
    metadata.is_damaged |= start + strspn(start, " \t\n") < end;
    metadata.is_understood &= g_hash_table_size(metadata.layouts) > 0;
    return metadata;
}

void ldc_metadata_clear(LdcMetadata *metadata)
{
    g_string_free(metadata->text, true);
    g_hash_table_unref(metadata->layouts);
}

bool ldc_metadata_has_stream_class(const LdcMetadata *metadata, uint32_t stream_class)
{
    return g_hash_table_contains(metadata->layouts, key_of(stream_class, CONTEXT_ID));
}

typedef struct {
    const uint8_t *bytes;
    size_t size, offset;
    uint64_t integer; // the last one
} Cursor;

static inline bool take_integer(Cursor *cursor, size_t size)
{
    if (size > cursor->size - cursor->offset)
        return false;
    uint64_t word = 0;
    // A copy of a constant size is one instruction.
    if (cursor->size - cursor->offset >= sizeof word)
        memcpy(&word, cursor->bytes + cursor->offset, sizeof word);
    else
        memcpy(&word, cursor->bytes + cursor->offset, size);
    uint64_t mask = size < sizeof word ? (UINT64_C(1) << 8 * size) - 1 : UINT64_MAX;
    cursor->integer = GUINT64_FROM_LE(word) & mask;
    cursor->offset += size;
    return true;
}

static bool take_fields(Cursor *cursor, const GArray *layout)
{
    for (guint i = 0; layout && i < layout->len; i++) {
        const Field *field = &g_array_index(layout, Field, i);
        size_t left = cursor->size - cursor->offset;
        if (field->kind == FIELD_STRING) {
            size_t length = strnlen((const char *)cursor->bytes + cursor->offset, left);
            if (length == left)
                return false;
            cursor->offset += length + 1;
        } else if (field->kind == FIELD_LIST) {
            if (cursor->integer > left || cursor->integer * field->size > left)
                return false;
            cursor->offset += cursor->integer * field->size;
        } else {
            cursor->offset += MIN(field->skipped, left);
            if (!take_integer(cursor, field->size))
                return false;
        }
    }
    return layout != NULL;
}

bool ldc_metadata_measure(const LdcMetadata *metadata, uint32_t stream_class, const uint8_t *bytes,
                          size_t size, uint64_t clock, LdcEventExtent *event)
{
    Cursor cursor = {.bytes = bytes, .size = size};
    if (!take_integer(&cursor, sizeof(uint16_t)))
        return false;
    event->id = (uint32_t)cursor.integer;
    if (!take_integer(&cursor, sizeof(uint32_t)))
        return false;
    if (event->id == EXTENDED_ID) {
        event->id = (uint32_t)cursor.integer;
        if (!take_integer(&cursor, sizeof(uint64_t)))
            return false;
        event->time = cursor.integer;
    } else {
        event->time = clock + (uint32_t)(cursor.integer - clock);
    }
    event->header_size = cursor.offset;
    GHashTable *layouts = metadata->layouts;
    bool is_whole =
        event->id != CONTEXT_ID &&
        take_fields(&cursor, g_hash_table_lookup(layouts, key_of(stream_class, CONTEXT_ID))) &&
        take_fields(&cursor, g_hash_table_lookup(layouts, key_of(stream_class, event->id)));
    event->size = cursor.offset;
    return is_whole;
}
