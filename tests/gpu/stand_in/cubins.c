// Finds a kernel's parameters in a cubin, as PyTorch's and Triton's kernels come in one.
#include "stand_in.h"

#include "tracepoints/fat_binary.h"

#include <lz4.h>
#include <stdio.h>
#include <stdlib.h>
#include <zstd.h>

// The records of a kernel's `.nv.info` section. The second kind has a wider size.
enum { FORMAT_SIZED = 4, PARAMETER = 0x17, LARGE_PARAMETER = 0x45 };

const char *unpack_cubin(const char *image, size_t size)
{
    struct trace_fat_choice choice = trace_fat_find(image, size, TRACE_FAT_KIND_CUBIN, 90, 0);
    const char *bytes = choice.start ? choice.start + choice.entry.header_size : NULL;
    if (!bytes || !(choice.entry.flags & (TRACE_FAT_ZSTD | TRACE_FAT_LZ4)))
        return bytes;
    char *cubin = malloc(choice.entry.full_size);
    if (choice.entry.flags & TRACE_FAT_LZ4)
        LZ4_decompress_safe(bytes, cubin, (int)choice.entry.compressed_size,
                            (int)choice.entry.full_size);
    else
        ZSTD_decompress(cubin, choice.entry.full_size, bytes, choice.entry.compressed_size);
    return cubin;
}

bool read_cubin_parameters(CUfunction function, const char *cubin)
{
    char name[8192];
    snprintf(name, sizeof name, ".nv.info.%s", function->name);
    Elf64_Shdr section = trace_elf_find(cubin, SIZE_MAX, name);
    for (size_t at = 0; at < section.sh_size;) {
        struct {
            uint8_t format, attribute;
            uint16_t size;
            uint32_t unused;
            uint16_t index, offset;
            uint32_t traits;
        } record;
        memcpy(&record, cubin + section.sh_offset + at, sizeof record);
        at += 4U + (record.format == FORMAT_SIZED ? record.size : 0U);
        if (record.attribute != PARAMETER && record.attribute != LARGE_PARAMETER)
            continue;
        function->count++;
        function->offsets[record.index] = record.offset;
        function->sizes[record.index] =
            record.attribute == PARAMETER ? record.traits >> 18 : record.traits & 0xffff;
    }
    return section.sh_size != 0;
}
