// Takes the PTX out of a module's image.
//
// A fat binary's flags for compression are not documented. Known to hold for nvcc 13.0.
#include "analyzer/kernels/frontends/cuda/ptx.h"
#include "analyzer/kernels/kernels.h"
#include "analyzer/kernels/limits.h"
#include "tracepoints/fat_binary.h"

#include <lz4.h>
#include <zstd.h>

static const char damaged[] = "its module's image is damaged";
static const char too_large[] = "its module's PTX is too large to analyze";

// `bytes` is PTX, or a cubin.
static char *read_text(const char *bytes, size_t size, const char **reason)
{
    bool is_cubin = size >= SELFMAG && memcmp(bytes, ELFMAG, SELFMAG) == 0;
    Elf64_Shdr section =
        is_cubin ? trace_elf_find(bytes, size, TRACE_PTX_SECTION) : (Elf64_Shdr){.sh_size = size};
    *reason = section.sh_size ? too_large : LDC_NO_PTX;
    if (!section.sh_size || section.sh_size > LDC_LIMIT_PTX_BYTES)
        return NULL;
    char *text = memcpy(g_malloc0(section.sh_size + 1), bytes + section.sh_offset, section.sh_size);
    for (size_t i = 0; is_cubin && i < section.sh_size; i++)
        text[i] = (char)(text[i] ? text[i] : '\n');
    return text;
}

static char *unpack(const char *bytes, const struct trace_fat_entry *entry, const char **reason)
{
    if (!(entry->flags & (TRACE_FAT_LZ4 | TRACE_FAT_ZSTD)))
        return read_text(bytes, entry->size, reason);
    size_t size = entry->full_size;
    *reason = too_large;
    if (size > LDC_LIMIT_PTX_BYTES || entry->size > LDC_LIMIT_PTX_BYTES)
        return NULL;
    *reason = damaged;
    if (entry->compressed_size > entry->size)
        return NULL;
    g_autofree char *whole = g_malloc0(size + 1);
    size_t length =
        entry->flags & TRACE_FAT_ZSTD
            ? ZSTD_decompress(whole, size, bytes, entry->compressed_size)
            : (size_t)LZ4_decompress_safe(bytes, whole, (int)entry->compressed_size, (int)size);
    return length == size ? read_text(whole, size, reason) : NULL;
}

char *ldc_cuda_image_read_ptx(GBytes *image, unsigned architecture, const char **reason)
{
    size_t size = 0;
    const char *bytes = image ? g_bytes_get_data(image, &size) : NULL;
    struct trace_fat_header header;
    *reason = LDC_NO_PTX;
    if (size < sizeof header)
        return NULL;
    memcpy(&header, bytes, sizeof header);
    if (header.magic != TRACE_FAT_MAGIC)
        return read_text(bytes, size, reason);
    struct trace_fat_choice choice = trace_fat_choose(bytes, size, architecture);
    if (choice.is_damaged)
        *reason = damaged;
    return choice.start ? unpack(choice.start + choice.entry.header_size, &choice.entry, reason)
                        : NULL;
}
