// Takes the PTX out of a module's image.
#include "analyzer/kernels/frontends/cuda/ptx.h"
#include "analyzer/kernels/limits.h"
#include "tracepoints/fat_binary.h"

#include <elf.h>
#include <lz4.h>
#include <zstd.h>

enum { FLAG_LZ4 = 0x2000, FLAG_ZSTD = 0x8000 };

typedef struct {
    struct trace_fat_entry head;
    uint64_t name, flags, reserved, full_size;
} Entry;

static const char no_ptx[] = "its module has no PTX; build it with nvcc -arch=sm_NN, or add "
                             "-gencode arch=compute_NN,code=compute_NN";
static const char damaged[] = "its module's image is damaged";

static char *unpack(const char *bytes, const Entry *entry, const char **reason)
{
    bool is_packed = entry->flags & (FLAG_LZ4 | FLAG_ZSTD);
    size_t size = is_packed ? entry->full_size : entry->head.size;
    if (size > LDC_LIMIT_PTX_BYTES || entry->head.size > LDC_LIMIT_PTX_BYTES) {
        *reason = "its module's PTX is too large to analyze";
        return NULL;
    }
    if (!is_packed)
        return g_strndup(bytes, size);
    *reason = damaged;
    if (entry->head.compressed_size > entry->head.size)
        return NULL;
    g_autofree char *text = g_malloc0(size + 1);
    size_t length =
        entry->flags & FLAG_ZSTD
            ? ZSTD_decompress(text, size, bytes, entry->head.compressed_size)
            : (size_t)LZ4_decompress_safe(bytes, text, (int)entry->head.compressed_size, (int)size);
    return length == size ? g_steal_pointer(&text) : NULL;
}

char *ldc_cuda_image_read_ptx(GBytes *image, const char **reason)
{
    size_t size = 0;
    const char *bytes = image ? g_bytes_get_data(image, &size) : NULL;
    struct trace_fat_header header;
    *reason = no_ptx;
    if (size < sizeof header || memcmp(bytes, ELFMAG, SELFMAG) == 0)
        return NULL;
    memcpy(&header, bytes, sizeof header);
    if (header.magic != TRACE_FAT_MAGIC)
        return unpack(bytes, &(Entry){.head.size = size}, reason);

    const char *best = NULL;
    Entry entry, chosen = {0};
    for (size_t at = header.header_size; at + sizeof entry <= size;
         at += entry.head.header_size + entry.head.size) {
        memcpy(&entry, bytes + at, sizeof entry);
        if (entry.head.header_size < sizeof entry || entry.head.header_size > size - at ||
            entry.head.size > size - at - entry.head.header_size) {
            *reason = damaged;
            return NULL;
        }
        if (entry.head.kind == TRACE_FAT_KIND_PTX &&
            (!best || entry.head.architecture < chosen.head.architecture)) {
            best = bytes + at + entry.head.header_size;
            chosen = entry;
        }
    }
    return best ? unpack(best, &chosen, reason) : NULL;
}
