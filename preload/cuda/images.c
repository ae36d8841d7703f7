// Measures images, and picks the PTX of a fat binary.
#include "preload/cuda/images.h"

#include "tracepoints/fat_binary.h"

#include <stdlib.h>

#define WRAPPER_MAGIC UINT32_C(0x466243b1)

struct wrapper {
    uint32_t magic, version;
    const void *image;
};

size_t images_measure_cubin(const void *image)
{
    Elf64_Ehdr header;
    if (strncmp(image, ELFMAG, SELFMAG) != 0)
        return 0;
    memcpy(&header, image, sizeof header);
    size_t sections = header.e_shoff + (size_t)header.e_shnum * header.e_shentsize;
    size_t segments = header.e_phoff + (size_t)header.e_phnum * header.e_phentsize;
    return sections > segments ? sections : segments;
}

static bool has_ptx(const char *cubin, size_t size)
{
    return trace_elf_find(cubin, size, TRACE_PTX_SECTION).sh_size > 0;
}

// A compressed cubin is not opened here.
static bool may_hold_ptx(const struct trace_fat_choice *choice)
{
    const struct trace_fat_entry *entry = &choice->entry;
    return entry->kind == TRACE_FAT_KIND_PTX || entry->flags & TRACE_FAT_DEBUG ||
           (!(entry->flags & (TRACE_FAT_LZ4 | TRACE_FAT_ZSTD)) &&
            has_ptx(choice->start + entry->header_size, entry->size));
}

// As a fat binary of that one entry.
static void add_entry(struct build *build, const char *image, struct trace_fat_header header,
                      int architecture)
{
    const char *forced = getenv("CUDA_FORCE_PTX_JIT");
    size_t size = header.header_size + header.size;
    struct trace_fat_choice choice =
        forced && *forced == '1'
            ? trace_fat_find(image, size, TRACE_FAT_KIND_PTX, (unsigned)architecture, 0)
            : trace_fat_choose(image, size, (unsigned)architecture);
    header.header_size = sizeof header;
    header.size = choice.entry.header_size + choice.entry.size;
    char *copy = choice.start && header.size <= MAX_PTX_BYTES && may_hold_ptx(&choice)
                     ? malloc(sizeof header + header.size)
                     : NULL;
    if (!copy)
        return;
    memcpy(mempcpy(copy, &header, sizeof header), choice.start, header.size);
    build_add_binary(build, copy, sizeof header + header.size);
    free(copy);
}

void images_add(struct build *build, const void *image, int architecture, bool is_whole)
{
    struct trace_fat_header header;
    memcpy(&header, image, sizeof header);
    if (header.magic == WRAPPER_MAGIC) {
        image = ((const struct wrapper *)image)->image;
        memcpy(&header, image, sizeof header);
    }
    bool is_fat = header.magic == TRACE_FAT_MAGIC;
    size_t cubin_size = images_measure_cubin(image);
    size_t size = is_fat       ? header.header_size + header.size
                  : cubin_size ? cubin_size
                               : strlen(image);
    if (is_whole ? size <= MAX_IMAGE_BYTES
                 : !is_fat && size <= MAX_PTX_BYTES && (!cubin_size || has_ptx(image, size)))
        build_add_binary(build, image, size);
    else if (is_fat)
        add_entry(build, image, header, architecture);
}
