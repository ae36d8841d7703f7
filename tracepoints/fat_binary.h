// CUDA's fat binaries and cubins, as a `binary` event holds them. The former are not documented;
// nvcc 12 and 13 write this.
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define TRACE_FAT_MAGIC UINT32_C(0xba55ed50)

// With -lineinfo or -G, a cubin holds its PTX in this section. Each line ends with a NUL.
#define TRACE_PTX_SECTION ".nv_debug_ptx_txt"

enum { TRACE_FAT_KIND_PTX = 1, TRACE_FAT_KIND_CUBIN = 2 };

enum {
    TRACE_FAT_DEBUG = 0x2,
    TRACE_FAT_LZ4 = 0x2000,
    TRACE_FAT_ZSTD = 0x8000,
    TRACE_FAT_SPECIFIC = 0x100000, // for one architecture alone, as sm_90a
    TRACE_FAT_FAMILY = 0x200000,   // for one family alone, as sm_100f
};

// Entries follow, each a header and then `size` bytes.
struct trace_fat_header {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t size;
};

// The start of an entry's header.
struct trace_fat_entry {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t size;
    uint32_t compressed_size, options;
    uint16_t minor, major;
    uint32_t architecture;
    uint64_t name, flags, reserved, full_size;
};

struct trace_fat_choice {
    const char *start; // of the entry's header; NULL for none
    struct trace_fat_entry entry;
    unsigned rank;
    bool is_damaged; // the fat binary is
};

// How much the driver prefers the entry on such a device; 0 if it cannot run there. For the
// architecture 0, which is unknown, the oldest ranks first.
static inline unsigned trace_fat_rank(const struct trace_fat_entry *entry, unsigned architecture)
{
    bool is_specific = entry->flags & TRACE_FAT_SPECIFIC,
         is_family = entry->flags & TRACE_FAT_FAMILY;
    if (!architecture)
        return ~entry->architecture;
    if (entry->architecture > architecture ||
        (is_specific && entry->architecture != architecture) ||
        ((is_family || entry->kind == TRACE_FAT_KIND_CUBIN) &&
         entry->architecture / 10 != architecture / 10))
        return 0;
    return 4 * entry->architecture + (is_specific ? 3 : is_family ? 2 : 1);
}

// The best entry of that kind, among those of the rank `only` if that is not 0.
static inline struct trace_fat_choice trace_fat_find(const char *image, size_t size, unsigned kind,
                                                     unsigned architecture, unsigned only)
{
    struct trace_fat_header header;
    struct trace_fat_entry entry;
    struct trace_fat_choice best = {0};
    memcpy(&header, image, sizeof header);
    for (size_t at = header.header_size; at + sizeof entry <= size;
         at += entry.header_size + entry.size) {
        memcpy(&entry, image + at, sizeof entry);
        if (entry.header_size < sizeof entry || entry.header_size > size - at ||
            entry.size > size - at - entry.header_size)
            return (struct trace_fat_choice){.is_damaged = true};
        unsigned rank = trace_fat_rank(&entry, architecture);
        if (entry.kind == kind && rank > best.rank && (!only || rank == only))
            best = (struct trace_fat_choice){image + at, entry, rank, false};
    }
    return best;
}

// The PTX that such a device's code is made from, or else the cubin that it runs. PTX for another
// architecture than the cubin's will not do, since the source may test __CUDA_ARCH__.
static inline struct trace_fat_choice trace_fat_choose(const char *image, size_t size,
                                                       unsigned architecture)
{
    struct trace_fat_choice cubin =
        trace_fat_find(image, size, TRACE_FAT_KIND_CUBIN, architecture, 0);
    struct trace_fat_choice ptx = trace_fat_find(image, size, TRACE_FAT_KIND_PTX, architecture,
                                                 architecture ? cubin.rank : 0);
    return ptx.start ? ptx : cubin;
}

// A section of a 64-bit ELF file, if that lies within the file; else one of the type SHT_NULL.
static inline Elf64_Shdr trace_elf_section(const char *file, size_t size, size_t index)
{
    Elf64_Ehdr header;
    Elf64_Shdr section;
    if (size < sizeof header)
        return (Elf64_Shdr){0};
    memcpy(&header, file, sizeof header);
    if (header.e_shoff > size || index >= (size - header.e_shoff) / sizeof section)
        return (Elf64_Shdr){0};
    memcpy(&section, file + header.e_shoff + index * sizeof section, sizeof section);
    bool fits = section.sh_offset <= size && section.sh_size <= size - section.sh_offset;
    return fits ? section : (Elf64_Shdr){0};
}

// The section of a cubin that has this name, or one of the size 0.
static inline Elf64_Shdr trace_elf_find(const char *file, size_t size, const char *name)
{
    Elf64_Ehdr header = {0};
    memcpy(&header, file, size < sizeof header ? 0 : sizeof header);
    Elf64_Shdr names = trace_elf_section(file, size, header.e_shstrndx);
    for (size_t i = 1; i < header.e_shnum; i++) {
        Elf64_Shdr section = trace_elf_section(file, size, i);
        if (section.sh_name + strlen(name) < names.sh_size &&
            memcmp(file + names.sh_offset + section.sh_name, name, strlen(name) + 1) == 0)
            return section;
    }
    return (Elf64_Shdr){0};
}
