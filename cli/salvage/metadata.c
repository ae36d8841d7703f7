// Takes the metadata's text out of its file, and keeps the declarations that are whole.
#include "cli/salvage/metadata.h"

#include <string.h>

#define HOLE '\1'
#define PACKET_MAGIC UINT32_C(0x75D11D57)

enum { MAX_METADATA_BYTES = 64 << 20, CTF2_HEADER_BYTES = 44 };

typedef struct __attribute__((packed)) {
    uint32_t magic;
    uint8_t uuid[16];
    uint32_t checksum, content_bits, packet_bits;
    uint8_t schemes[3], major, minor;
} MetadataHeader;

// This and the next put a HOLE where text is missing.
static void append_plain(GString *text, const LdcTraceFile *file, size_t size)
{
    for (size_t offset = 0; offset < size; offset += LDC_BLOCK_BYTES) {
        size_t sound = ldc_trace_file_sound(file, offset, size - offset);
        g_string_append_len(text, (const char *)file->bytes + offset, (gssize)sound);
        offset += sound;
        if (offset < size)
            g_string_append_c(text, HOLE);
    }
}

static void append_packets(GString *text, const LdcTraceFile *file, size_t size)
{
    for (size_t offset = 0; offset < size;) {
        MetadataHeader header = {0};
        if (ldc_trace_file_sound(file, offset, sizeof header) == sizeof header)
            memcpy(&header, file->bytes + offset, sizeof header);
        size_t header_size = header.major == 2 ? CTF2_HEADER_BYTES : sizeof header;
        if (header.magic != PACKET_MAGIC || header.content_bits / 8 < header_size ||
            header.content_bits > header.packet_bits) {
            g_string_append_c(text, HOLE);
            offset += LDC_BLOCK_BYTES;
            continue;
        }
        size_t sound = ldc_trace_file_sound(file, offset, header.content_bits / 8);
        if (sound > header_size)
            g_string_append_len(text, (const char *)file->bytes + offset + header_size,
                                (gssize)(sound - header_size));
        if (ldc_trace_file_sound(file, offset, header.packet_bits / 8) < header.packet_bits / 8)
            g_string_append_c(text, HOLE);
        offset += header.packet_bits / 8;
    }
}

static GString *read_text(const LdcTraceFile *file)
{
    GString *text = g_string_new(NULL);
    size_t size = MIN(file->size, MAX_METADATA_BYTES);
    if (size > 2 && (memcmp(file->bytes, "/*", 2) == 0 || file->bytes[0] == LDC_RECORD_SEPARATOR))
        append_plain(text, file, size);
    else
        append_packets(text, file, size);
    return text;
}

LdcMetadata ldc_metadata_read(const LdcTraceFile *file)
{
    g_autoptr(GString) text = read_text(file);
    LdcMetadata metadata = {
        .format = text->str[0] == LDC_RECORD_SEPARATOR ? &ldc_ctf2_metadata : &ldc_ctf1_metadata,
        .text = g_string_new(NULL),
        .is_damaged = file->sums && file->size != file->sealed_size,
        .is_understood = true,
        .layouts = ldc_layouts_new(),
    };
    const char *end = text->str + text->len;
    const char *start = text->str;
    for (size_t length; (length = metadata.format->measure(start, (size_t)(end - start)));
         start += length) {
        g_autofree char *declaration = g_strndup(start, length);
        LdcDeclarationStatus status = strlen(declaration) < length || strchr(declaration, HOLE)
                                          ? LDC_DECLARATION_BROKEN
                                          : metadata.format->understand(&metadata, declaration);
        metadata.is_damaged |= status == LDC_DECLARATION_BROKEN;
        metadata.is_understood &= status != LDC_DECLARATION_FOREIGN;
        if (status != LDC_DECLARATION_BROKEN)
            g_string_append(metadata.text, declaration);
    }
    metadata.is_damaged |= start + strspn(start, " \t\n") < end;
    metadata.is_understood &= g_hash_table_size(metadata.layouts.by_class) > 0;
    return metadata;
}

void ldc_metadata_clear(LdcMetadata *metadata)
{
    g_string_free(metadata->text, true);
    ldc_layouts_clear(&metadata->layouts);
}
