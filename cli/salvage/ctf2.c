// Reads the metadata of CTF 2, whose declarations ("fragments") are JSON objects.
#include <inttypes.h>
#include <json.h>
#include <string.h>

#include "cli/salvage/metadata.h"

enum { NANOSECONDS = 1000000000, PACKET_CONTEXT_MEMBERS = 7 };

static size_t measure(const char *text, size_t size)
{
    const char *next = size ? memchr(text + 1, LDC_RECORD_SEPARATOR, size - 1) : NULL;
    return next ? (size_t)(next - text) : size;
}

// These three take a JSON pointer, and give NULL, 0 or "" for what is not there.
static json_object *find(json_object *object, const char *path)
{
    json_object *found;
    return object && json_pointer_get(object, path, &found) == 0 ? found : NULL;
}

static uint64_t number_at(json_object *object, const char *path)
{
    return json_object_get_uint64(find(object, path));
}

static const char *text_at(json_object *object, const char *path)
{
    const char *text = json_object_get_string(find(object, path));
    return text ? text : "";
}

static size_t length_of(json_object *array)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

// Its size is 0 unless the class is that of a number in whole bytes.
static LdcEventMember scalar_of(json_object *class)
{
    uint64_t bits = number_at(class, "/length"), alignment = number_at(class, "/alignment");
    bool is_known = g_str_has_prefix(text_at(class, "/type"), "fixed-length-") &&
                    g_str_equal(text_at(class, "/byte-order"), "little-endian") &&
                    (bits | alignment) % 8 == 0 && bits <= 64;
    return (LdcEventMember){LDC_MEMBER_FIXED, is_known ? bits / 8 : 0, alignment / 8};
}

// `previous` is the name of the member before it.
static bool add_member(LdcEventLayout *layout, json_object *class, const char *previous)
{
    const char *type = text_at(class, "/type");
    // Strings and blobs are arrays of bytes.
    json_object *element = find(class, "/element-field-class");
    LdcEventMember member = element ? scalar_of(element) : (LdcEventMember){LDC_MEMBER_FIXED, 1, 1};
    if (g_str_equal(type, "null-terminated-string")) {
        member.kind = LDC_MEMBER_STRING;
    } else if (g_str_has_prefix(type, "static-length-")) {
        member.size *= MIN(number_at(class, "/length"), UINT32_MAX);
    } else if (g_str_has_prefix(type, "dynamic-length-")) {
        member.kind = LDC_MEMBER_SEQUENCE;
        if (!g_str_equal(text_at(class, "/length-field-location/path/0"), previous))
            return false;
    } else {
        member = scalar_of(class);
    }
    return ldc_event_layout_append(layout, member);
}

static bool add_members(LdcEventLayout *layout, json_object *structure)
{
    json_object *members = find(structure, "/member-classes");
    const char *previous = "";
    for (size_t i = 0; i < length_of(members); i++) {
        json_object *member = json_object_array_get_idx(members, i);
        if (!add_member(layout, find(member, "/field-class"), previous))
            return false;
        previous = text_at(member, "/name");
    }
    return true;
}

static bool read_preamble(LdcMetadata *metadata, json_object *fragment)
{
    json_object *uuid = find(fragment, "/uuid");
    if (length_of(uuid) != sizeof metadata->uuid)
        return false;
    for (size_t i = 0; i < sizeof metadata->uuid; i++)
        metadata->uuid[i] = (uint8_t)json_object_get_int(json_object_array_get_idx(uuid, i));
    return true;
}

static bool read_trace_class(LdcMetadata *metadata, json_object *fragment)
{
    LdcEventMember magic =
        scalar_of(find(fragment, "/packet-header-field-class/member-classes/0/field-class"));
    metadata->layouts.is_aligned = magic.alignment > 1;
    metadata->pid = number_at(fragment, "/environment/vpid");
    return magic.size && number_at(fragment, "/environment/architecture_bit_width") == 64 &&
           g_str_equal(text_at(fragment, "/environment/tracer_name"), "lttng-ust");
}

static bool read_clock_class(LdcMetadata *metadata, json_object *fragment)
{
    if (number_at(fragment, "/frequency") == NANOSECONDS)
        metadata->clock_offset = number_at(fragment, "/offset-from-origin/seconds") * NANOSECONDS +
                                 number_at(fragment, "/offset-from-origin/cycles");
    return true;
}

static bool read_stream_class(LdcMetadata *metadata, json_object *fragment)
{
    json_object *id =
        find(fragment, "/event-record-header-field-class/member-classes/0/field-class");
    return scalar_of(id).size == sizeof(uint16_t) &&
           length_of(find(fragment, "/packet-context-field-class/member-classes")) ==
               PACKET_CONTEXT_MEMBERS &&
           add_members(ldc_layouts_add(&metadata->layouts, (uint32_t)number_at(fragment, "/id"),
                                       LDC_CONTEXT_ID),
                       find(fragment, "/event-record-common-context-field-class"));
}

static bool read_event_class(LdcMetadata *metadata, json_object *fragment)
{
    return !find(fragment, "/specific-context-field-class") &&
           add_members(ldc_layouts_add(&metadata->layouts,
                                       (uint32_t)number_at(fragment, "/data-stream-class-id"),
                                       (uint32_t)number_at(fragment, "/id")),
                       find(fragment, "/payload-field-class"));
}

static LdcDeclarationStatus understand(LdcMetadata *metadata, const char *declaration)
{
    static const struct {
        const char *type;
        bool (*read)(LdcMetadata *metadata, json_object *fragment);
    } readers[] = {
        {"preamble", read_preamble},
        {"trace-class", read_trace_class},
        {"clock-class", read_clock_class},
        {"data-stream-class", read_stream_class},
        {"event-record-class", read_event_class},
    };
    json_object *fragment = json_tokener_parse(declaration + 1);
    LdcDeclarationStatus status = fragment ? LDC_DECLARATION_FOREIGN : LDC_DECLARATION_BROKEN;
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++)
        if (g_str_equal(text_at(fragment, "/type"), readers[i].type) &&
            readers[i].read(metadata, fragment))
            status = LDC_DECLARATION_UNDERSTOOD;
    json_object_put(fragment);
    return status;
}

// LTTng's environment is never empty, so a comma may follow the new entry.
static void add_entry(GString *text, const char *name, uint64_t value)
{
    const char *key = strstr(text->str, "\"environment\"");
    const char *brace = key ? strchr(key, '{') : NULL;
    g_autofree char *entry = g_strdup_printf("\"%s\": %" PRIu64 ",", name, value);
    if (brace)
        g_string_insert(text, brace + 1 - text->str, entry);
}

const LdcMetadataFormat ldc_ctf2_metadata = {1, measure, understand, add_entry};
