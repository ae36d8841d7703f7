// Reads the metadata of CTF 1.8 by lines, as LTTng writes it.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/salvage/metadata.h"

#define DECLARATION_END "\n};\n"

static size_t measure(const char *text, size_t size)
{
    const char *found = memmem(text, size, DECLARATION_END, strlen(DECLARATION_END));
    return found ? (size_t)(found - text) + strlen(DECLARATION_END) : 0;
}

static bool number_after(const char *text, const char *label, uint64_t *number)
{
    const char *found = strstr(text, label);
    if (found)
        *number = strtoull(found + strlen(label), NULL, 10);
    return found != NULL;
}

static bool add_member(LdcEventLayout *layout, const char *line)
{
    if (g_str_has_prefix(line, "string "))
        return ldc_event_layout_append(layout, (LdcEventMember){LDC_MEMBER_STRING, 1, 1});
    uint64_t bits, alignment, count = 0;
    if (!number_after(line, "integer { size = ", &bits) ||
        !number_after(line, " align = ", &alignment) || (bits | alignment) % 8 || bits > 64)
        return false;
    // A sequence has the name of its length in the brackets, and an array a number.
    bool is_sequence = number_after(line, "[", &count) && count == 0;
    return count <= UINT16_MAX &&
           ldc_event_layout_append(
               layout, (LdcEventMember){is_sequence ? LDC_MEMBER_SEQUENCE : LDC_MEMBER_FIXED,
                                        bits / 8 * MAX(count, 1), alignment / 8});
}

// Takes the members of the struct that `opening` begins. Without one the layout is empty.
static bool add_members(LdcEventLayout *layout, const char *declaration, const char *opening)
{
    const char *members = strstr(declaration, opening);
    g_auto(GStrv) lines = g_strsplit(members ? members + strlen(opening) : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        const char *text = g_strchug(*line);
        // The others are comments, an enumeration's labels, or the end of it or of the struct.
        if (*text && !strchr("/\"}", *text) && !add_member(layout, text))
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

// LTTng 2.13 names the headers' types, and later releases spell them out.
static bool has_known_headers(const char *stream)
{
    return strstr(stream, ":= struct event_header_large;") ||
           (strstr(stream, "\"extended\" = 65535") && strstr(stream, " cpu_id;"));
}

static bool is_known(LdcMetadata *metadata, const char *declaration)
{
    uint64_t id = 0;
    uint64_t stream_class = 0;
    if (strstr(declaration, "\ntrace {")) {
        metadata->layouts.is_aligned = strstr(declaration, "size = 64; align = 64;");
        return strstr(declaration, "byte_order = le;") && read_uuid(declaration, metadata->uuid);
    }
    if (g_str_has_prefix(declaration, "\nenv {")) {
        number_after(declaration, "\tvpid = ", &metadata->pid);
        return strstr(declaration, "\"lttng-ust\"") &&
               !strstr(declaration, "\tarchitecture_bit_width = 32;");
    }
    if (strstr(declaration, "\nclock {") && strstr(declaration, "freq = 1000000000;"))
        number_after(declaration, "\toffset = ", &metadata->clock_offset);
    if (strstr(declaration, "\nstream {"))
        return has_known_headers(declaration) && number_after(declaration, "\tid = ", &id) &&
               add_members(ldc_layouts_add(&metadata->layouts, (uint32_t)id, LDC_CONTEXT_ID),
                           declaration, "event.context := struct {");
    // In a forked child, the first event comes right after the types.
    if (strstr(declaration, "\nevent {"))
        return number_after(declaration, "\tid = ", &id) &&
               number_after(declaration, "\tstream_id = ", &stream_class) &&
               add_members(
                   ldc_layouts_add(&metadata->layouts, (uint32_t)stream_class, (uint32_t)id),
                   declaration, "fields := struct {");
    return true;
}

static LdcDeclarationStatus understand(LdcMetadata *metadata, const char *declaration)
{
    return is_known(metadata, declaration) ? LDC_DECLARATION_UNDERSTOOD : LDC_DECLARATION_FOREIGN;
}

static void add_entry(GString *text, const char *name, uint64_t value)
{
    g_string_append_printf(text, "\nenv { %s = %" PRIu64 "; };\n", name, value);
}

const LdcMetadataFormat ldc_ctf1_metadata = {0, measure, understand, add_entry};
